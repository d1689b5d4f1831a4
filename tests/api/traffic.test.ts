import { beforeAll, describe, expect, test } from "vitest";
import { Audit, SERVER_MESSAGE } from "./support/audit.js";
import { Description, readFiles, type Files } from "./support/description.js";
import { tour } from "./support/tour.js";
import type { Traffic } from "./support/traffic.js";

const api = new Description();
let traffic: Traffic;
let audit: Audit;

beforeAll(async () => {
  traffic = await tour();
  audit = new Audit(api, traffic);
}, 120_000);

test("all that the server says is described, down to each field and code", () => {
  expect(audit.faults).toEqual([]);
});

test("each described route, status, frame, event, webhook, field and code occurs", () => {
  expect(audit.unseen).toEqual([]);
});

test("the published schemas let a client ignore new fields and codes", () => {
  const newer = (text: string) =>
    JSON.parse(text, (key, value) => {
      if (key === "code" || key === "reset") return "new";
      return value?.constructor === Object && !["reactions", "metrics"].includes(key)
        ? { ...value, unheardOf: [1] }
        : value;
    });
  const messages = traffic.conversations.flatMap(({ received }) => received.map(newer));
  expect(messages.length).toBeGreaterThan(50);
  expect(messages.filter((message) => api.fault(SERVER_MESSAGE, message))).toEqual([]);
  expect(messages.filter((message) => !api.strictFault(SERVER_MESSAGE, message))).toEqual([]);
});

describe("the audit notices", () => {
  function auditWith(change: (files: Files) => void): Audit {
    const files = readFiles();
    change(files);
    return new Audit(new Description(files), traffic);
  }

  test("what the description leaves out or gets wrong", () => {
    const { faults } = auditWith((files) => {
      const answers = files["answers.yaml"].$defs;
      delete answers.Chat.allOf[1].properties.muted;
      answers.Member.properties.readSeq = { type: "string" };
      answers.ByeFrame.properties.code["x-extensible-enum"].shift();
      delete files["hooks.yaml"].$defs.CheckData.properties.users;
      delete files["openapi.yaml"].paths["/readyz"].get.responses[503];
      delete files["openapi.yaml"].paths["/v1/info"];
    });
    const expected = [
      /~1chats.*"unevaluatedProperty":"muted"/,
      /~1members.*readSeq must be string/,
      /code must be equal to one of the allowed values.*"code":"unavailable"/,
      /webhooks\/check.*"users":/,
      /readyz\/get does not describe the status 503/,
      /info\/get is not described/,
    ];
    expect(faults).toEqual(expect.arrayContaining(expected.map((pattern) => expect.stringMatching(pattern))));
  });

  test("what the description makes up", () => {
    const changed = auditWith((files) => {
      const { $defs: events } = files["events.yaml"];
      events.InboxEvent.oneOf.push({ type: "object", required: ["type"], properties: { type: { const: "pinned" } } });
      events.MutedEvent.allOf[1].properties.until = { type: "integer" };
      files["answers.yaml"].$defs.ErrorFrame.properties.code["x-extensible-enum"].push("teapot");
      files["openapi.yaml"].paths["/healthz"].get.responses[418] = { description: "A teapot" };
    });
    expect(changed.unseen.sort()).toEqual([
      "answers.yaml#/$defs/ErrorFrame/properties/code = teapot",
      "events.yaml#/$defs/InboxEvent/oneOf/14/properties/type",
      "events.yaml#/$defs/InboxEvent/oneOf/14/properties/type on a WebSocket",
      "events.yaml#/$defs/MutedEvent/allOf/1/properties/until",
      "openapi.yaml#/paths/~1healthz/get/responses/418",
    ]);
  });
});
