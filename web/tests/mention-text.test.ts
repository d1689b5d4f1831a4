import {
  findMentions,
  keptMentions,
  locateMentions,
  mentionedUsers,
  searchAt,
  withPick,
} from "bida-ui/mentions/text.ts";
import { expect, test } from "vitest";

const PICKED = [
  { user: "1", label: "Li" },
  { user: "2", label: "Li Na" },
  { user: "3", label: "王伟" },
  { user: "4", label: "a.b (c)" },
];

test.each([
  ["@Li, hi", ["1"]],
  ["@Li Na and @Li", ["2", "1"]],
  ["@Li Nation", ["1"]],
  ["@Lisa mail@Li", []],
  ["请@王伟看一下@Li的作业", ["3", "1"]],
  ["(@a.b (c))", ["4"]],
])("the mentions in %j", (text, users) => {
  expect(findMentions(text, PICKED).map(({ user }) => user)).toEqual(users);
});

test.each([
  ["@", ""],
  ["hi @Ms Ch", "Ms Ch"],
  ["你好@小", "小"],
  ["こんにちは＠た", "た"],
  ["mei@school", undefined],
  ["meet @ five", undefined],
  ["@Ms\nChen", undefined],
  ["@Li Na is here", undefined],
  ["@Li and @Li N", "Li N"],
])("the search at the end of %j", (text, query) => {
  expect(searchAt(text, text.length, PICKED)?.query).toBe(query);
});

test("an edit keeps a mention that its text does not show, and drops one that it deletes", () => {
  const mentions = locateMentions("@Li and @Former Name", [...PICKED.slice(0, 1), { user: "9", label: "New Name" }]);
  expect(mentionedUsers("@Li and @Former Name!", mentions)).toEqual(["1", "9"]);
  expect(mentionedUsers("@Former Name!", mentions)).toEqual(["9"]);
});

test("a label is finished as often as it was picked, and a pick goes with its label", () => {
  const li = { user: "1", label: "Li" };
  expect(searchAt("@Li N @Li ", 5, [li])?.query).toBe("Li N");
  const twice = withPick("@Li @Li ", [li], li);
  expect(searchAt("@Li @Li ", 8, twice)).toBeUndefined();
  expect([keptMentions("@Li @L", twice), keptMentions("@L", twice)]).toEqual([[li], []]);
});

test("everyone who was picked under one label is mentioned", () => {
  const picked = ["mal", "alice"].map((user) => ({ user, label: "alice" }));
  expect(mentionedUsers("@alice @alice", picked)).toEqual(["mal", "alice"]);
});
