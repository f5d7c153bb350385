"""The web app: static ES modules that use only the public API.

The server joins the modules of `static/js` into one script when it starts, so restart it after a
change. Use only `import { a } from` and `export` before a declaration, and list a new style sheet
in `routes.py`. `api` holds requests and the subscription, `state` what all views share, and `ui`
and `lib` controls and helpers; the other folders are the frame and the pages.

Each GraphQL document is one constant string, and spreads the fragments of `api/fragments.js`. `npm
run check` validates them against the schema, and generates their types into a git-ignored file: run
it once before opening an editor. A list that others can change is a `steadyList`.

Only Markdown that the server has sanitised enters the page as HTML. The Content-Security-Policy
forbids inline script, inline style and remote images.

Comments that begin a line are left out of the script, so no line of a template string may begin
with `//` or `/**`.

A redrawn element is patched in place. Parts that are marked `lasting` (`lib/patch.js`) stay in the
document, and so do the elements around them, which keep their first listeners.
"""
