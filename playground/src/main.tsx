import { render } from "preact";
import { followAddress } from "./navigation";
import { Controls } from "./panels/Controls";
import { Dialogs } from "./panels/dialogs";
import { OutputPanel } from "./panels/OutputPanel";
import { ResourcesPanel } from "./panels/ResourcesPanel";
import { RunPanel, runWhenCompiled } from "./panels/RunPanel";
import { SourcePanel } from "./panels/SourcePanel";
import { TopBar } from "./panels/TopBar";
import "./styles/page.css";
import "./styles/panels.css";
import "./styles/editors.css";

followAddress();
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    runWhenCompiled();
  }
});
render(
  <>
    <TopBar />
    <Controls />
    <main>
      <SourcePanel />
      <OutputPanel />
      <RunPanel />
      <ResourcesPanel />
    </main>
    <Dialogs />
  </>,
  document.getElementById("app")!,
);
