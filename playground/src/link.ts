// The state in a URL's fragment: a version, a dot, and deflated JSON in base64url.

import { deflateSync, inflateSync, strFromU8, strToU8 } from "fflate";
import { EMPTY, FILLS, TABS, VIEWS, type Input, type State, type Version } from "./state";

const PREFIX = "#1.";
// Room for two sources of the largest size that the service takes.
const MOST_BYTES = 4 << 20;

export function toFragment(state: State): string {
  const binary = strFromU8(deflateSync(strToU8(JSON.stringify(state))), true);
  return PREFIX + btoa(binary).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Throws for a link that is cut short or of a later version. A field of the wrong type gets its default. */
export function fromFragment(fragment: string): State {
  if (!fragment.startsWith(PREFIX)) throw new Error("unknown version");
  const binary = atob(fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
  const given = JSON.parse(
    strFromU8(inflateSync(strToU8(binary, true), { out: new Uint8Array(MOST_BYTES) })),
  );
  return {
    version: toVersion(given.version),
    pinned: given.pinned ? toVersion(given.pinned) : null,
    tab: oneOf(TABS, given.tab),
    isRaw: given.isRaw === true,
    grid: text(given.grid, EMPTY.grid),
    block: text(given.block, EMPTY.block),
    sharedBytes: text(given.sharedBytes, EMPTY.sharedBytes),
    inputs: Object.fromEntries(
      Object.entries(given.inputs ?? {}).map(([name, each]) => [name, toInput(each)]),
    ),
    view: oneOf(VIEWS, given.view),
  };
}

function toVersion(given: any): Version {
  const options = Object.entries(given.options ?? {}).filter(([, each]) => typeof each !== "object");
  return {
    source: text(given.source).replace(/\r\n?/g, "\n"),
    kernel: text(given.kernel),
    signature: text(given.signature),
    arch: text(given.arch),
    options: Object.fromEntries(options) as Version["options"],
  };
}

function toInput(given: any): Input {
  return { fill: oneOf(FILLS, given?.fill), text: text(given?.text) };
}

function text(given: unknown, otherwise = ""): string {
  return typeof given === "string" ? given : otherwise;
}

function oneOf<Choice>(choices: readonly Choice[], given: unknown): Choice {
  return choices.find((each) => each === given) ?? choices[0];
}
