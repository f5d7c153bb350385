import { h } from "../lib/dom.js";
import { scrollTo } from "./tap-guard.js";

/**
 * Scrolls so that a chosen element stays where it is on the screen. Safari has no scroll anchoring,
 * and other browsers choose the element themselves.
 * @param {HTMLElement} scroller
 */
export function scrollAnchor(scroller) {
  // It lengthens the scroller, when the content alone is too short to stay scrolled as far as needed.
  const floor = h("div", "scroll-floor");
  scroller.append(floor);
  // Scrolling is by whole pixels, so the fraction is carried over to avoid drift.
  let rest = 0;

  /** @param {number} top */
  function makeRoomFor(top) {
    floor.style.top = `${top > 0 ? Math.ceil(top) + scroller.clientHeight - 1 : 0}px`;
  }

  return {
    /**
     * Call it before changing the content, and call the function that it returns afterwards.
     * @param {(() => Element | null | undefined)[]} candidates The first that is found both times is kept in place.
     * @param {boolean} firmly Whether to do so even if that leaves empty space at the end.
     */
    hold(candidates, firmly) {
      const measure = () => candidates.map((find) => find()?.getBoundingClientRect().top ?? NaN);
      const before = measure();
      makeRoomFor(firmly ? scroller.scrollTop : 0);
      return () => {
        const moved = measure()
          .map((top, index) => top - before[index])
          .find((distance) => !Number.isNaN(distance));
        if (!moved) return;
        const wanted = scroller.scrollTop + moved + rest;
        if (firmly) makeRoomFor(wanted);
        scrollTo(scroller, wanted);
        rest = Math.abs(wanted - scroller.scrollTop) < 1 ? wanted - scroller.scrollTop : 0;
      };
    },

    toEnd() {
      makeRoomFor(0);
      scrollTo(scroller, scroller.scrollHeight);
    },
  };
}
