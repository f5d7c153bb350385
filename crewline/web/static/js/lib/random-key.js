/** An idempotency key. `crypto.randomUUID` is missing over plain HTTP. */
export const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
