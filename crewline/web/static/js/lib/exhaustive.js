/**
 * For the `default` of a switch that must cover every kind: tsc refuses the call while a kind is missing.
 * At run time a newer server may still send one that this page does not know, which gives `fallback`.
 * @template T @param {never} _unhandled @param {T} fallback
 */
export const unknownKind = (_unhandled, fallback) => fallback;
