// Starts the page, and keeps its header and buttons current.

import { actions, perform } from "./actions.js";
import { $, element, toast } from "./dom.js";
import "./files.js";
import "./keys.js";
import { drawChoices } from "./panel.js";
import { call } from "./server.js";
import "./stage.js";
import { currentFile, onChange, state, sync } from "./store.js";
import "./timeline.js";

const buttons = document.querySelectorAll("[data-action]");

function drawStatus() {
  const activity = state.upload ?? state.server.activity;
  const isSaved = currentFile() && (state.server.can_undo || state.server.can_redo);
  const resting = isSaved ? `Edits are saved in ${currentFile().list}` : "";
  const count = activity?.total ? `, ${activity.done} of ${activity.total}` : "…";
  $("#status-text").textContent = activity ? activity.label + count : resting;
  $("#progress").hidden = !activity;
  if (activity?.total) $("#progress").value = activity.done / activity.total;
  else $("#progress").removeAttribute("value");
}

function showNotice({ title, lines, is_problem }) {
  $("#notice h2").textContent = title;
  $("#notice ul").replaceChildren(...lines.map((line) => element("li", {}, line)));
  $("#notice").classList.toggle("problem", is_problem);
  $("#notice").showModal();
}

onChange(() => {
  drawStatus();
  buttons.forEach((button) => (button.disabled = !actions[button.dataset.action][0]()));
  state.awaitsNotice ||= state.server.is_locked; // The page may have been reloaded meanwhile.
  if (state.awaitsNotice && !state.server.is_locked && state.server.notice) {
    state.awaitsNotice = false;
    showNotice(state.server.notice);
  }
});

buttons.forEach((button) => (button.onclick = () => perform(button.dataset.action)));
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  toast(event.reason.message);
});

state.setup = await call("GET", "/setup");
state.look = state.setup.look;
drawChoices();
await sync();
