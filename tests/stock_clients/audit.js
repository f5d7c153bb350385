// Prints the graphql-http audit of the server at CREWLINE_URL, as JSON.
import { auditServer } from "graphql-http";

const results = await auditServer({ url: `${process.env.CREWLINE_URL}/graphql` });
console.log(JSON.stringify(results.map(({ name, status, reason }) => ({ name, status, reason }))));
