// The faces in view, what can be done to the selected one, and the choice of method.

import { $, element, row } from "./dom.js";
import {
  currentFile,
  kindOf,
  marksInView,
  onChange,
  selectedMark,
  state,
  update,
} from "./store.js";

const CHIP_PIXELS = 80;
let drawnSelection = null;

function chip(mark) {
  const { before, boxes, size } = state.shown;
  const [x, y, width, height] = boxes[mark.id].map(
    (value) => (value * before.naturalWidth) / size[0],
  );
  const side = 1.2 * Math.max(width, height);
  const canvas = element("canvas", {
    className: "picture",
    width: CHIP_PIXELS,
    height: CHIP_PIXELS,
  });
  const [left, top] = [x + (width - side) / 2, y + (height - side) / 2];
  canvas.getContext("2d").drawImage(before, left, top, side, side, 0, 0, CHIP_PIXELS, CHIP_PIXELS);
  return canvas;
}

function origin(mark) {
  if (mark.is_by_hand) return "Set by hand";
  if (!mark.is_detected) return "Between sightings";
  return `${mark.is_doubtful ? "Doubtful" : "Found"}, score ${mark.score.toFixed(2)}`;
}

function faceRow(mark) {
  const span = mark.first < mark.last ? `, frames ${mark.first}–${mark.last}` : "";
  const button = row(chip(mark), (mark.hide ? "Hidden" : "Stays visible") + span, origin(mark));
  button.classList.add(kindOf(mark));
  button.setAttribute("aria-current", mark.id === state.selected);
  button.onclick = () => update({ selected: mark.id, hasChosen: true });
  return button;
}

onChange(() => {
  const [file, mark] = [currentFile(), selectedMark()];
  const marks = marksInView().sort((a, b) => b.is_doubtful - a.is_doubtful);
  $("#face-count").textContent = marks.length || "";
  $("#faces").replaceChildren(...marks.map(faceRow));
  $("#faces-hint").textContent =
    state.shown && !mark
      ? "Drag on the picture to cover a missed face. Click a box to change it."
      : "";
  $("#check").textContent = file?.is_checked ? "✓ Checked" : "Looks right, next file";
  $("#selection").hidden = !mark;
  if (mark) {
    $("#toggle").textContent = mark.hide ? "Leave visible" : "Hide";
    $("#track").hidden = file.frames === 1;
  }
  if (mark && mark.id !== drawnSelection) {
    // A found track needs one correction throughout. A drawn one is led from frame to frame.
    $("#whole").checked = mark.is_detected;
    $('#faces [aria-current="true"]')?.scrollIntoView({ block: "nearest" });
  }
  drawnSelection = mark?.id;
});

const restyle = (changes) => update({ look: { ...state.look, ...changes } });

export function drawChoices() {
  const audiences = Map.groupBy(state.setup.methods, (method) => method.audience);
  for (const [audience, methods] of audiences) {
    $("#methods").append(element("h3", {}, audience));
    for (const { name, title, effect } of methods) {
      const input = element("input", { type: "radio", name: "method", value: name });
      input.checked = name === state.look.method;
      input.onchange = () => restyle({ method: name });
      const words = element("span", {}, title, element("small", {}, effect));
      $("#methods").append(element("label", {}, input, words));
    }
  }
  $("#head").checked = state.look.head;
  $("#ellipse").checked = state.look.shape === "ellipse";
  $("#audio").checked = state.look.keep_audio;
  $("#head").onchange = ({ target }) => restyle({ head: target.checked });
  $("#ellipse").onchange = ({ target }) => restyle({ shape: target.checked ? "ellipse" : "box" });
}
