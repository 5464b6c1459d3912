// The keyboard, and the dialog that lists it.

import { perform } from "./actions.js";
import { $, element } from "./dom.js";

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const nudges = (held, resizes) =>
  Object.fromEntries(
    Object.entries(ARROWS).map(([key, way]) => [held + key, ["nudge", ...way, resizes]]),
  );

// How each shortcut is written, what it does, and the keys with their actions.
const SHORTCUTS = [
  ["↑ ↓", "Previous and next file", { arrowup: ["previousFile"], arrowdown: ["nextFile"] }],
  ["Enter", "Mark the file as checked, and go on", { enter: ["check"] }],
  ["N P", "Next and previous face", { n: ["nextFace"], p: ["previousFace"], escape: ["deselect"] }],
  ["A", "Add a box. Shift+drag draws one over another", { a: ["add"] }],
  [
    "Alt+arrows",
    "Move the box. With Shift, resize it",
    { ...nudges("alt+", false), ...nudges("alt+shift+", true) },
  ],
  ["V", "Leave the face visible, or hide it again", { v: ["toggle"] }],
  ["Shift+V", "Keep this person visible in all files", { "shift+v": ["person"] }],
  ["Delete", "Remove the box or track", { delete: ["remove"], backspace: ["remove"] }],
  [
    "← →",
    "Previous and next frame. With Shift, ten",
    {
      arrowleft: ["turnFrame", -1],
      arrowright: ["turnFrame", 1],
      "shift+arrowleft": ["turnFrame", -10],
      "shift+arrowright": ["turnFrame", 10],
    },
  ],
  ["Space", "Play and pause", { " ": ["play"] }],
  ["I O", "Start or end the track at this frame", { i: ["startHere"], o: ["endHere"] }],
  ["C", "Before, compare, after", { c: ["view"] }],
  [
    "+ − 0",
    "Zoom in, out, and to fit",
    { "+": ["zoomIn"], "=": ["zoomIn"], "-": ["zoomOut"], 0: ["zoomFit"] },
  ],
  [
    "Ctrl+Z",
    "Undo. With Shift, redo",
    { "ctrl+z": ["undo"], "ctrl+shift+z": ["redo"], "ctrl+y": ["redo"] },
  ],
  ["E", "Export", { e: ["export"] }],
  ["?", "This list", { "?": ["help"] }],
];
const BINDINGS = Object.assign({}, ...SHORTCUTS.map((shortcut) => shortcut[2]));

for (const [keys, meaning] of SHORTCUTS) {
  $("#help dl").append(element("dt", {}, element("kbd", {}, keys)), element("dd", {}, meaning));
}

// Someone who moves about with Tab needs Enter, Space and the arrows for the control in focus.
let isTabbing = false;
addEventListener("pointerdown", () => (isTabbing = false));

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  isTabbing ||= key === "tab";
  const isControls = isTabbing && event.target !== document.body && /^(enter| |arrow.*)$/.test(key);
  if ($("dialog[open]") || (isControls && !event.altKey)) return;
  // Signs and digits need Shift on some keyboards, so it counts only with letters and arrows.
  const isShifted = event.shiftKey && /^[a-z]+$/.test(key);
  const held = [
    (event.ctrlKey || event.metaKey) && "ctrl",
    event.altKey && "alt",
    isShifted && "shift",
  ];
  const binding = BINDINGS[[...held.filter(Boolean), key].join("+")];
  if (!binding) return;
  event.preventDefault();
  perform(...binding);
});
