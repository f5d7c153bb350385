// What the selections in static/js/api/fragments.js and static/js/state give.

type Child = Node | string | false | null | undefined | Child[];
type Fields = Record<string, string>;

/** Fills `page`, and stops its work when `signal` is aborted. */
type View = (page: HTMLElement, route: Route, signal: AbortSignal) => Promise<void>;
interface Route {
  name: string;
  id: string;
  query: URLSearchParams;
}

interface Account {
  id: string;
  handle: string;
  displayName: string;
  kind: "USER" | "AGENT";
  builtIn: boolean;
}
interface OwnedAccount extends Account {
  owner: { id: string; handle: string } | null;
}
interface Device {
  id: string;
  name: string | null;
  current: boolean;
  createdAt: string;
  lastUsedAt: string;
}
interface Organization {
  id: string;
  name: string;
  viewerRole: "MEMBER" | "ADMIN" | null;
}
interface Viewer {
  account: Account;
  organizations: Organization[];
  isBootstrapAdmin: boolean;
  needsCurrentPassword: boolean;
  maxMessageCharacters: number;
  maxFileBytes: number;
}

interface Member {
  account: OwnedAccount;
  overseer: boolean;
}
interface Group {
  id: string;
  name: string;
  ref: string;
  parent: { id: string } | null;
}
interface Channel {
  id: string;
  name: string;
  displayName: string | null;
  kind: "CHANNEL" | "DIRECT" | "HOME" | "DEFAULT";
  access: "PUBLIC" | "LISTED" | "PRIVATE";
  membership: "EXPLICIT" | "TREE";
  archived: boolean;
  joined: boolean;
  subscribed: boolean;
  group: { id: string } | null;
  anchor: Account | null;
  createdBy: { id: string } | null;
  organizationId: string;
  members: { totalCount: number; nodes: Member[] };
}
interface Topic {
  id: string;
  name: string;
  unreadCount: number;
}

interface Question {
  key: string;
  text: string;
  html: string;
  options: { key: string; label: string; description: string | null }[];
  allowMultiple: boolean;
  recommended: string | null;
  answer: { optionKeys: string[]; text: string | null } | null;
}
interface Ask {
  __typename: "Ask";
  id: string;
  channelId: string;
  messageId: string;
  author: Account & { owner: { id: string } | null };
  to: Account[];
  state: "PENDING" | "ANSWERED" | "CANCELLED" | "EXPIRED";
  questions: Question[];
  ref: string | null;
  mirrorUrl: string | null;
  expiresAt: string | null;
  answeredBy: Account | null;
  answeredAt: string | null;
  cancelReason: "WITHDRAWN" | "AUTHOR_LEFT" | "NO_ANSWERER" | "MESSAGE_DELETED" | null;
  cancelledBy: Account | null;
}
interface Reply {
  id: string;
  text: string;
  author: Account;
  blocks: { __typename: string }[];
}
type PendingAsk = Ask & { message: Message; replies: Reply[] };
interface TextBlock {
  __typename: "TextBlock";
  text: string;
  html: string;
}
interface FileBlock {
  __typename: "FileBlock";
  name: string;
  length: number;
  document: boolean;
}
interface Message {
  id: string;
  channelId: string;
  position: number;
  topic: { id: string; name: string };
  author: Account;
  state: "STREAMING" | "PUBLISHED" | "INTERRUPTED" | "DELETED";
  text: string;
  blocks: (TextBlock | FileBlock | Ask)[];
  createdAt: string;
  editedAt: string | null;
  replyTo: Pick<Message, "id" | "text" | "author" | "state"> | null;
}
interface Post {
  channelId: string;
  text: string;
  topic?: string;
  replyTo?: string;
  documentName?: string;
}
interface Unsent {
  key: string;
  post: Post;
  at: number;
  problem?: string;
  refused?: boolean;
}

interface InboxItem {
  id: string;
  reason: "ANSWER" | "MENTION" | "REPLY" | "DIRECT" | "SUBSCRIBED" | "HALT" | "LOOP_GUARD" | "NOTICE";
  notice: string | null;
  from: Account;
  createdAt: string;
  message: Message | null;
}

interface RosterEntry {
  agent: Account & { owner: Account };
  parent: { id: string } | null;
  approved: boolean;
  approvedItself: boolean;
  presence: "OFFLINE" | "IDLE" | "WORKING" | "WAITING";
  activity: string | null;
  lastSeenAt: string | null;
}
interface Blocker {
  agent: Account;
  reason: "ASK" | "HALT" | "WAITING";
  on: Account[];
  since: string;
  what: string | null;
  ref: string | null;
  taskKey: string | null;
  ask: { id: string; mayAnswer: boolean; channelId: string; to: Account[] } | null;
  inCycle: boolean;
}
interface Task {
  key: string;
  title: string;
  state: string;
  note: string | null;
  waiting: { on: "OPERATOR" | "AGENT" | "EXTERNAL"; agent: string | null; what: string | null }[];
}
interface DerivedRef {
  ref: string;
  taskKeys: string[];
  url: string | null;
  title: string | null;
  state: string | null;
  checks: string | null;
}
interface BoardView {
  board: {
    agent: { id: string };
    tasks: Task[];
    focusTaskKey: string | null;
    halt: { kind: "DONE" | "BLOCKED" | "AWAITING_USER"; reason: string | null; ref: string | null } | null;
  };
  matchingTaskKeys: string[];
  stale: boolean;
  derivedRefs: DerivedRef[];
}

interface CommsEvent {
  __typename: string;
  cursor: string;
  channelId?: string;
  message?: Message;
  topic?: Message["topic"];
}

interface DeliveryStatus {
  health: "UNTRIED" | "WORKING" | "FAILING" | "WRONG_KEY";
  problem: string | null;
  failureCount: number;
  waitingCount: number;
}
interface Webhook {
  id: string;
  account: Account;
  format: string;
  origin: string;
  status: DeliveryStatus | null;
}
interface LinkedRepository {
  id: string;
  repository: string;
  baseUrl: string;
  mirrorAsks: boolean;
  status: DeliveryStatus | null;
}
