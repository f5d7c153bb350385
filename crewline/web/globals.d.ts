// The page's own global types. Those of the API are generated: see scripts/graphql-types.js.

/** What `h` and `fill` take as content. Empty values are skipped. */
type Child = Node | string | false | null | undefined | Child[];
/** A form's values, by field name. */
type Fields = Record<string, string>;

/** Fills `page`, and stops its work when `signal` is aborted. */
type View = (page: HTMLElement, route: Route, signal: AbortSignal) => Promise<void>;
interface Route {
  name: string;
  id: string;
  query: URLSearchParams;
}

type ResultOf<Document extends keyof GraphQLDocuments> = GraphQLDocuments[Document]["result"];
type VariablesOf<Document extends keyof GraphQLDocuments> = GraphQLDocuments[Document]["variables"];

/** One member of a GraphQL union or interface. */
type OfType<Union, Name> = Extract<Union, { __typename: Name }>;
type Block = Message["blocks"][number];
type FileBlock = OfType<Block, "FileBlock">;
type Attachment = OfType<Block, "Attachment">;
