// Nothing here differs between callers, so the server renders an event once for all browsers.

export const ACCOUNT = "id handle displayName kind builtIn";

export const OWNED_ACCOUNT = `${ACCOUNT} owner { id handle }`;

export const ASK = `
  __typename id channelId messageId state ref mirrorUrl expiresAt answeredAt cancelReason cancelledBy { ${ACCOUNT} }
  author { ${ACCOUNT} owner { id } } to { ${ACCOUNT} } answeredBy { ${ACCOUNT} }
  questions { key text html allowMultiple recommended options { key label description } answer { optionKeys text } }`;

export const MESSAGE = `
  id channelId position state text createdAt editedAt topic { id name } author { ${ACCOUNT} }
  replyTo { id text state author { ${ACCOUNT} } }
  blocks { __typename ... on TextBlock { text html } ... on FileBlock { name length document } ... on Ask { ${ASK} } }`;
