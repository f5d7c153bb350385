"""What the survey times: root fields, the events that they cause, and some awkward documents."""

from dataclasses import dataclass


@dataclass
class Case:
    who: str
    document: str
    label: str = ""
    # Run before each repetition, untimed, by (who, document). Its last value is `$made`/`$secret`.
    setup: tuple[str, str] | None = None
    event: str = ""  # also time until this event reaches `hearer`
    hearer: str = "owner"


def change(who: str, field: str, **more: object) -> Case:
    return Case(who, f"mutation {{ {field} }}", **more)  # type: ignore[arg-type]


def first(who: str, field: str) -> tuple[str, str]:
    return who, f"mutation {{ {field} }}"


ASK = """mutation { postMessage(input: {channelId: $channel, blocks: [{ask: {
    questions: [{text: "Ship it?", options: [{label: "Yes"}, {label: "No"}]}]}}]}) {
    blocks { ... on Ask { id } } } }"""
_MESSAGE = """id createdAt author { id handle displayName } topic { id name }
    blocks { __typename ... on TextBlock { text } }"""
_ASK = "id state author { handle } questions { key text options { key label } }"
_NEW_AGENT = "createAgent(input: {handle: $name, parent: $worker}) { account { handle } }"
_NEW_GROUP = "createChannelGroup(input: {name: $name}) { id }"
_POST = "postMessage(input: {channelId: $channel, text: $text%s}) { id }"
_ADD_GUEST = "updateChannelMembers(channelId: $channel, add: [$guest]) { id }"
_DROP_GUEST = "updateChannelMembers(channelId: $channel, remove: [$guest]) { id }"
_ENROL_GUEST = "addOrganizationMember(organizationId: $organization, handle: $guest) { id }"
_EXPEL_GUEST = "removeOrganizationMember(organizationId: $organization, handle: $guest) { id }"
_NEW_KEY = "createApiKey(handle: $worker) { id }"
_NEW_CODE = "createSignInCode(handle: $owner) { code }"

_LINK = """linkRepository(input: {
    forge: GITEA, repository: "acme/unused", baseUrl: $url, token: "benchmark"}) { id }"""
_HOOK = "createWebhook(handle: %s, url: $url) { id }"
NEW_WORK = "createWorkItem(input: {channelId: $channel, title: $name}) { id }"
_LEASE = 'acquireLease(scope: "app", paths: [$name]) { id }'
CHALLENGE = first("worker", "requestChallenge { question id }")

QUERIES = [
    Case("worker", "{ viewer { account { handle } tokenBalance homeChannel { id } } }"),
    Case("owner", "{ limits { maxBlocks } }"),
    Case("guest", "{ account(handle: $peer) { id owner { handle } } }"),
    Case("owner", "{ accounts { nodes { id handle owner { handle } } } }"),
    Case("owner", "{ apiKeys(handle: $worker) { id label } }"),
    Case("owner", "{ channelGroups { ref children { id } channels { nodes { name } } } }"),
    Case("worker", '{ channelGroup(ref: "group0") { id } }'),
    Case(
        "worker",
        "{ channel(id: $channel) { name members { totalCount nodes { overseer } } } }",
    ),
    Case("owner", "{ channels { nodes { name joined unreadCount lastMessageAt } } }"),
    Case("owner", "{ channels(order: ACTIVITY) { nodes { name } } }", "channels by activity"),
    Case("worker", "{ topics(channelId: $channel) { nodes { name unreadCount } } }"),
    Case("worker", f"{{ message(id: $message) {{ {_MESSAGE} }} }}"),
    Case("worker", f"{{ messages(channelId: $channel) {{ totalCount nodes {{ {_MESSAGE} }} }} }}"),
    Case(
        "owner",
        """{ newest: messages(channelId: $channel, first: 25) { ...page }
            near: messages(channelId: $channel, first: 25, around: $message) { ...page } }
        fragment page on MessageConnection { edges { cursor node { ...message } } }
        fragment message on Message { id replyTo { id } channel { name group { ref } }
            author { handle owner { handle } } topic { name unreadCount }
            blocks { ... on TextBlock { html } ... on Ask { mayAnswer } } }""",
        "messages with fragments, aliases, nesting",
    ),
    Case("worker", '{ searchMessages(query: "deploy") { nodes { highlights message { text } } } }'),
    Case(
        "worker",
        """{ searchMessages(query: "deploy", channelId: $quiet) {
            totalCount nodes { highlights message { text } } } }""",
        "searchMessages, counted, in a quiet channel",
    ),
    Case(
        "owner",
        "{ searchMessages(author: $worker) { nodes { message { text } } } }",
        "searchMessages, by author alone",
    ),
    Case(
        "owner",
        '{ searchMessages(since: "2000-01-01T00:00:00Z") { nodes { message { text } } } }',
        "searchMessages, by date alone",
    ),
    Case("owner", '{ searchTopics(name: "topic1") { name } }'),
    Case("worker", f"{{ ask(id: $ask) {{ {_ASK} }} }}"),
    Case("owner", f"{{ asks(forMe: true) {{ nodes {{ {_ASK} }} }} }}"),
    Case("worker", "{ roster { nodes { agent { handle } presence } } }"),
    Case(
        "owner",
        "{ roster { nodes { agent { handle } parent { handle } presence } } }",
        "roster, fleet",
    ),
    Case(
        "owner",
        """{ agentBoards { nodes {
            board { tasks { key title state } } asks { id } derivedRefs { ref } } } }""",
    ),
    Case(
        "owner",
        '{ agentBoards(filter: {text: "absent"}) { nodes { stale } } }',
        "agentBoards, no match",
    ),
    Case("owner", "{ blockers { agent { handle } on { handle } since inCycle } }"),
    Case("owner", "{ stalls { agent { handle } description } }"),
    Case("owner", "{ workItems { nodes { title ready assignee { handle } after { id } } } }"),
    Case("owner", "{ leases { holder { handle } paths } }"),
    Case("peer", '{ leaseConflicts(scope: "app", paths: ["src/main.py"]) { path } }'),
    Case(
        "owner",
        """{ digest(since: "2000-01-01T00:00:00Z") {
            decisions { id } finished { title } blockers { what } stalls { description } } }""",
    ),
    Case("owner", f"{{ inbox {{ nodes {{ reason message {{ text }} ask {{ {_ASK} }} }} }} }}"),
    Case("owner", "{ webhooks(handle: $owner) { id } }"),
    Case("admin", "{ linkedRepositories { id } }"),
    Case("owner", "{ eventCursor }"),
    Case("owner", "{ events(after: $cursor) { nodes { __typename cursor actor { handle } } } }"),
]

MUTATIONS = [
    change("worker", _POST % "", event="MessagePosted"),
    Case("worker", ASK, "postMessage, an ask", event="InboxChanged"),
    change(
        "worker",
        'streamMessage(input: {id: $made, append: "more"}) { id }',
        setup=first("worker", _POST % ", streaming: true"),
        event="MessageUpdated",
    ),
    change("owner", "editMessage(id: $made, text: $name) { id }", setup=first("owner", _POST % "")),
    change("owner", "deleteMessage(id: $made) { id }", setup=first("worker", _POST % "")),
    change("owner", "markRead(messageId: $made) { id }", setup=first("worker", _POST % "")),
    change(
        "owner",
        "markSeen(channelId: $channel, messageIds: [$made]) { id }",
        setup=first("worker", _POST % ""),
    ),
    change(
        "owner",
        "markUnread(messageId: $message, allTopics: true) { id }",
        setup=first("owner", "markRead(messageId: $message, allTopics: true) { id }"),
    ),
    change(
        "owner",
        'setReaction(messageId: $made, emoji: "+1") { reactions { emoji accounts { handle } } }',
        setup=first("worker", _POST % ""),
        event="MessageUpdated",
    ),
    change(
        "owner",
        'respondToAsk(askId: $made, answers: [{questionKey: "q1", optionKeys: ["o1"]}]) { id }',
        setup=("worker", ASK),
    ),
    change("worker", "cancelAsk(askId: $made) { id }", setup=("worker", ASK)),
    change(
        "owner",
        "acknowledge(ids: [$made])",
        setup=("owner", "{ inbox(first: 1) { nodes { id } } }"),
    ),
    change("owner", "releaseHeld(channelId: $channel)"),
    change("owner", "updateTopic(id: $topic, name: $name) { id }", event="TopicChanged"),
    change(
        "owner",
        'updateTopic(id: $made, name: "topic0", merge: true) { id }',
        label="updateTopic, merging",
        setup=first("worker", _POST.replace("{ id }", "{ topic { id } }") % ", topic: $name"),
    ),
    change("owner", "moveMessages(messageId: $message, topic: $name) { count }"),
    change(
        "worker",
        'updateBoard(patch: {upsertTasks: [{key: "t1", title: $name}]}) { writtenAt }',
        event="AgentBoardChanged",
    ),
    change(
        "worker",
        "setPresence(working: true, activity: $name) { presence }",
        event="AgentPresenceChanged",
    ),
    change("owner", NEW_WORK, event="WorkItemChanged"),
    change("worker", "claimWorkItem(id: $made) { id }", setup=first("owner", NEW_WORK)),
    change("worker", _LEASE, event="LeasesChanged"),
    change("worker", "releaseLease(id: $made)", setup=first("worker", _LEASE)),
    change("owner", "setPinned(messageId: $message, pinned: $toggle) { id }"),
    change("owner", "openAgentWorkspace(agent: $worker) { id board { stale } }"),
    change("owner", _NEW_GROUP, event="ChannelGroupChanged"),
    change("owner", "updateChannelGroup(id: $group, name: $name) { id }"),
    change("owner", "deleteChannelGroup(id: $made)", setup=first("owner", _NEW_GROUP)),
    change("worker", "createChannel(input: {name: $name, members: [$peer]}) { id }"),
    change("owner", "updateChannel(id: $channel, name: $name) { id }", event="ChannelChanged"),
    change("guest", "joinChannel(channelId: $channel) { id }", setup=first("owner", _DROP_GUEST)),
    change(
        "owner", _DROP_GUEST, setup=first("owner", _ADD_GUEST), event="ChannelLeft", hearer="guest"
    ),
    change("worker", "setSubscribed(channelId: $channel, subscribed: $toggle) { id }"),
    change("worker", "openDirectChannel(handles: [$peer]) { id }"),
    change("worker", "openDefaultChannel(agent: $worker) { id }"),
    change("owner", _NEW_AGENT, event="AccountChanged"),
    change(
        "owner",
        "reparentAgent(handle: $worker) { id }",
        setup=first("owner", "reparentAgent(handle: $worker, parent: $lead) { id }"),
    ),
    change(
        "owner",
        "setAgentApproval(handle: $lead, approved: true) { id }",
        setup=first("owner", "setAgentApproval(handle: $lead, approved: false) { id }"),
    ),
    change("owner", "updateAccount(handle: $worker, displayName: $name) { id }"),
    change(
        "owner",
        "updateAccount(handle: $secret, newHandle: $other) { id }",
        label="updateAccount, a new handle",
        setup=first("owner", _NEW_AGENT),
    ),
    change("owner", "retireAgent(handle: $secret) { id }", setup=first("owner", _NEW_AGENT)),
    change("worker", "requestChallenge { id }"),
    change("worker", "answerChallenge(id: $made, answer: $answer)", setup=CHALLENGE),
    change("admin", _LINK),
    change("admin", "unlinkRepository(id: $made)", setup=first("admin", _LINK)),
    change("owner", _HOOK % "$name", setup=first("owner", _NEW_AGENT)),
    change("owner", "deleteWebhook(id: $made)", setup=first("owner", _HOOK % "$owner")),
    change("owner", "testWebhook(id: $webhook)"),
    change("owner", "retryDeliveries(id: $webhook)"),
    change("owner", "grantTokens(handle: $worker)"),
    change("admin", "createUser(input: {handle: $name}) { id }"),
    change("admin", _ENROL_GUEST, setup=first("admin", _EXPEL_GUEST)),
    change("admin", _EXPEL_GUEST, setup=first("admin", _ENROL_GUEST)),
    change("owner", _NEW_KEY),
    change("owner", "revokeApiKey(id: $made)", setup=first("owner", _NEW_KEY)),
    change("owner", _NEW_CODE),
    change("owner", "redeemSignInCode(code: $secret) { token }", setup=first("owner", _NEW_CODE)),
    change(
        "admin",
        'signIn(handle: $secret, password: "benchmark") { token }',
        setup=first(
            "admin", 'createUser(input: {handle: $name, password: "benchmark"}) { handle }'
        ),
    ),
    change("owner", "signOut"),
    change("admin", "createOrganization(name: $name) { id }"),
]
