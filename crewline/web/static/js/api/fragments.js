// The fragments that any document may spread. `npm run check` makes a global type of each, under its name.

export const FRAGMENTS = [
  "fragment NextPage on PageInfo { hasNextPage endCursor }",

  "fragment Account on Account { id handle displayName kind builtIn }",
  "fragment OwnedAccount on Account { ...Account owner { id handle } }",
  "fragment Organization on Organization { id name viewerRole }",
  "fragment OrganizationMember on OrganizationMember { role account { ...Account } }",
  "fragment Device on Device { id name current createdAt lastUsedAt }",

  "fragment Group on ChannelGroup { id name ref visibility organizationId owner { id } parent { id } }",
  `fragment Channel on Channel {
    id name displayName kind access membership archived deserted reclaimable joined subscribed organizationId
    group { id } anchor { ...Account } createdBy { id } parties { ...Account }
    members(first: 18) { totalCount nodes { overseer account { ...Account } } } }`,
  "fragment ChannelCounts on Channel { id unreadCount heldCount }",
  "fragment Member on Member { overseer account { ...OwnedAccount } }",
  "fragment Topic on Topic { id name unreadCount }",
  "fragment TopicState on Topic { id name archived }",

  // No field of a message differs between callers, so the server renders its event once for all browsers.
  `fragment Message on Message {
    id channelId position state text createdAt editedAt topic { id name } author { ...Account }
    pinned reactions { emoji accounts { id handle } }
    replyTo { id text state author { ...Account } blocks { ...BlockName ... on Ask { questions { text } } } }
    blocks { __typename ... on TextBlock { text html } ... on FileBlock { name length document }
      ... on Attachment { id name mediaType size url thumbnailUrl width height } ...Ask } }`,
  "fragment MessageDelivery on Message { id channelId delivery { warnings } }",
  "fragment SearchHit on SearchHit { highlights message { ...Message } }",
  `fragment Ask on Ask {
    __typename id channelId messageId state ref mirrorUrl expiresAt answeredAt cancelReason cancelledBy { ...Account }
    author { ...Account owner { id } } to { ...Account } answeredBy { ...Account } questions { ...Question } }`,
  `fragment Question on Question {
    key text html allowMultiple recommended options { key label description } answer { optionKeys text } }`,
  "fragment Reply on Message { id text author { ...Account } blocks { ...BlockName } }",
  "fragment BlockName on Block { __typename ... on FileBlock { name } ... on Attachment { name } }",
  "fragment PendingAsk on Ask { ...Ask message { ...Message } replies { ...Reply } }",
  `fragment InboxItem on InboxItem {
    id reason notice createdAt from { ...Account } message { ...Message } stall { kind } workItem { ...WorkSummary } }`,
  "fragment SetAsideItem on SetAsideItem { id problem account { ...Account } message { ...Message } }",

  `fragment RosterEntry on RosterEntry {
    agent { ...Account owner { ...Account } } parent { id } approved approvedItself presence inTurn activity lastSeenAt }`,
  `fragment Blocker on Blocker {
    agent { ...Account } on { ...Account } reason since what ref taskKey inCycle absentAgent { handle retired } workItem { id }
    ask { id mayAnswer channelId to { ...Account } questions { html } } }`,
  `fragment BoardView on BoardView {
    matchingTaskKeys stale derivedRefs { ...DerivedRef } workItems { ...WorkSummary } leases { ...Lease }
    board { agent { id } focusTaskKey halt { kind reason ref } tasks { ...Task } } }`,
  "fragment Task on Task { key title state note waiting { on agent what } }",
  "fragment DerivedRef on DerivedRef { ref taskKeys url title state checks }",

  "fragment WorkSummary on WorkItem { id title state ready }",
  "fragment WorkItem on WorkItem { ...WorkSummary channelId note updatedAt assignee { ...Account } after { ...WorkSummary } }",
  `fragment WorkDetails on WorkItem {
    ...WorkItem description history { kind note at actor { ...Account } assignee { ...Account } } }`,
  "fragment Lease on Lease { id scope paths granted note expiresAt holder { ...Account } }",
  `fragment Digest on Digest {
    decisionCount finishedCount failedCount decisions { ...Ask } finished { ...WorkItem } failed { ...WorkItem }
    blockers { ...Blocker } stalls { id since description agent { ...Account } } }`,

  "fragment ChannelPage on ChannelConnection { pageInfo { ...NextPage } nodes { ...Channel } }",
  "fragment CountsPage on ChannelConnection { pageInfo { ...NextPage } nodes { ...ChannelCounts } }",
  "fragment AccountPage on AccountConnection { pageInfo { ...NextPage } nodes { ...OwnedAccount } }",
  "fragment RosterPage on RosterEntryConnection { pageInfo { ...NextPage } nodes { ...RosterEntry } }",
  "fragment AskPage on AskConnection { pageInfo { ...NextPage } nodes { ...PendingAsk } }",
  `fragment ViewerAndLimits on Query {
    viewer { isBootstrapAdmin needsCurrentPassword account { ...Account } organizations { ...Organization } }
    limits { maxMessageCharacters maxFileBytes maxAttachmentBytes maxBlocks maxOptions } }`,
  // Halts, loop guards and the server's notices are read separately, so that no pile of mentions hides them.
  `fragment Inbox on Query {
    alarms: inbox(reasons: [HALT, LOOP_GUARD, NOTICE, STALLED], first: 100) { totalCount nodes { ...InboxItem } }
    setAsideItems(first: 20) { nodes { ...SetAsideItem } }
    work: inbox(reasons: [WORK], first: 50) { totalCount nodes { ...InboxItem } }
    notices: inbox(reasons: [MENTION, REPLY, DIRECT, SUBSCRIBED, ANSWER], first: 50) {
      totalCount nodes { ...InboxItem } } }`,
  // The first page of each list in state/, which reads any further ones.
  `fragment Startup on Query {
    eventCursor ...ViewerAndLimits ...Inbox channelGroups { ...Group } blockers { ...Blocker }
    channels(includeArchived: true, first: 200) { ...ChannelPage }
    counts: channels(joined: true, first: 200) { ...CountsPage }
    accounts(first: 200) { ...AccountPage }
    roster(scope: OWNER, first: 200) { ...RosterPage }
    asks(forMe: true, first: 50) { ...AskPage } }`,

  "fragment DeliveryStatus on DeliveryStatus { health problem failureCount waitingCount }",
  "fragment Webhook on Webhook { id format mentions origin label createdAt account { ...Account } status { ...DeliveryStatus } }",
  "fragment LinkedRepository on LinkedRepository { id repository baseUrl mirrorAsks warnings status { ...DeliveryStatus } }",
];

const byName = new Map(FRAGMENTS.map((fragment) => [fragment.split(" ")[1], fragment]));

/** Appends the fragments that a document needs, and no others, since GraphQL refuses unused ones. @param {string} document */
export function withFragments(document) {
  const parts = new Set([document]);
  // The loop also visits what it adds, and so finds fragments within fragments.
  for (const part of parts) {
    for (const [, name] of part.matchAll(/\.\.\.\s*(\w+)/g)) {
      const fragment = byName.get(name);
      if (fragment) parts.add(fragment);
    }
  }
  return [...parts].join("\n");
}
