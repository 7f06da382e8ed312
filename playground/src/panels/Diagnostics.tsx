import type { Diagnostic, Place } from "../api";
import { goTo, isInSource } from "../editors/SourceEditor";

/** The service puts code between backquotes. */
function Prose({ text }: { text: string }) {
  return <>{text.split(/`([^`]*)`/).map((part, at) => (at % 2 ? <code>{part}</code> : part))}</>;
}

function Where({ place }: { place: Place }) {
  if (!isInSource(place)) return null;
  return (
    <button class="link" onClick={() => goTo(place)}>
      line {place.line}:
    </button>
  );
}

export function Diagnostics({ diagnostics }: { diagnostics: Diagnostic[] }) {
  return (
    <ul class="diagnostics" aria-live="polite">
      {diagnostics.map((each) => (
        <li class={each.severity}>
          <strong>
            {each.severity} {each.code}
          </strong>{" "}
          <Where place={each} /> <Prose text={each.message} />
          {each.notes?.map((note) => (
            <p>
              note: <Where place={note} /> <Prose text={note.message} />
            </p>
          ))}
          {each.hint && (
            <p>
              hint: <Prose text={each.hint} />
            </p>
          )}
        </li>
      ))}
    </ul>
  );
}
