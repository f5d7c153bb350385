// Checks every GraphQL document of the web app against the schema, and writes their types for tsc.
//
// `request` takes only the documents listed in the output, by their exact text. So a document that
// this script did not see is a type error, and the page needs no generated code at run time.

import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codegen } from "@graphql-codegen/core";
import * as operationsPlugin from "@graphql-codegen/typescript-operations";
import { Kind, buildASTSchema, parse, validate } from "graphql";
import ts from "typescript";
import { FRAGMENTS, withFragments } from "../crewline/web/static/js/api/fragments.js";

const SCHEMA = "schema/schema.graphql";
const SOURCES = "crewline/web/static/js";
const OUTPUT = "crewline/web/graphql.generated.d.ts";
const OPERATION_START = /^\s*(query|mutation|subscription)\s*(\w+\s*)?[({]/;

/** The strings in a file that start like an operation, each with its place. */
function documentsIn(path) {
  const source = ts.createSourceFile(path, readFileSync(path, "utf8"), ts.ScriptTarget.Latest);
  const found = [];
  function visit(node) {
    if ((ts.isStringLiteralLike(node) || ts.isTemplateHead(node)) && OPERATION_START.test(node.text)) {
      const { line } = source.getLineAndCharacterOfPosition(node.getStart(source));
      found.push({ text: node.text, place: `${path}:${line + 1}`, interpolated: ts.isTemplateHead(node) });
    }
    ts.forEachChild(node, visit);
  }
  visit(source);
  return found;
}

/** Checks a document as the page sends it. */
function problemsOf(schema, { text, interpolated }) {
  if (interpolated)
    return ["A document must be one constant string. Use variables, or a fragment of api/fragments.js."];
  try {
    return validate(schema, parse(withFragments(text))).map(({ message }) => message);
  } catch (error) {
    return [error.message];
  }
}

/** graphql-codegen names types after operations, and the page's operations have no names. */
function namedOperation(text, index) {
  return { ...parse(text).definitions[0], name: { kind: Kind.NAME, value: `Operation${index}` } };
}

async function declarationsFor(schemaDocument, texts) {
  const fragments = FRAGMENTS.flatMap((text) => parse(text).definitions);
  const types = await codegen({
    filename: OUTPUT,
    schema: schemaDocument,
    documents: [{ document: { kind: Kind.DOCUMENT, definitions: [...fragments, ...texts.map(namedOperation)] } }],
    pluginMap: { operations: operationsPlugin },
    plugins: [{ operations: {} }],
    config: {
      omitOperationSuffix: true,
      arrayInputCoercion: false,
      strictScalars: true,
      scalars: { ID: "string", DateTime: "string", Long: "number" },
    },
  });
  return [
    `// Written by scripts/graphql-types.js from ${SCHEMA}. Do not edit.`,
    `declare namespace Schema {\n${types}\n}`,
    ...fragments.map(({ name }) => `type ${name.value} = Schema.${name.value};`),
    "interface GraphQLDocuments {",
    ...texts.map(
      (text, index) =>
        `  ${JSON.stringify(text)}: { result: Schema.Operation${index}; variables: Schema.Operation${index}Variables };`,
    ),
    "}\n",
  ].join("\n");
}

const schemaDocument = parse(readFileSync(SCHEMA, "utf8"));
const schema = buildASTSchema(schemaDocument);
const documents = readdirSync(SOURCES, { recursive: true })
  .filter((name) => name.endsWith(".js"))
  .sort()
  .flatMap((name) => documentsIn(join(SOURCES, name)));
const problems = documents.flatMap((one) => problemsOf(schema, one).map((problem) => `${one.place}: ${problem}`));
if (problems.length) {
  console.error(problems.join("\n"));
  process.exit(1);
}
writeFileSync(OUTPUT, await declarationsFor(schemaDocument, [...new Set(documents.map(({ text }) => text))]));
