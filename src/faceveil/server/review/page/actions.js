// Everything that a button or a key can do.

import { $, counted, element } from "./dom.js";
import {
  currentFile,
  isReady,
  marksInView,
  orderedFiles,
  selectedMark,
  send,
  state,
  update,
} from "./store.js";

const VIEWS = ["before", "compare", "after"];
const LARGEST_ZOOM = 16;

const markPath = () => `/files/${state.fileId}/marks/${state.selected}`;
const edit = (changes) => send("PATCH", markPath(), { frame: state.shown.frame, ...changes });
const within = (value, lowest, highest) => Math.min(Math.max(value, lowest), highest);

export async function drawBox(box, frame) {
  const { fileId } = state;
  const selected = await send("POST", `/files/${fileId}/marks`, { box, frame });
  if (fileId === state.fileId) update({ selected });
}

export const moveBox = (box, frame) => edit({ box, frame, whole: $("#whole").checked });

function addBox() {
  const [width, height] = state.shown.size;
  const side = Math.max(Math.min(width, height) / 5, 2);
  return drawBox([(width - side) / 2, (height - side) / 2, side, side], state.shown.frame);
}

function nudge(across, down, resizes) {
  const box = [...state.shown.boxes[state.selected]];
  const step = Math.max(box[2], box[3], 20) / 10;
  box[resizes ? 2 : 0] += across * step;
  box[resizes ? 3 : 1] += down * step;
  return moveBox(box, state.shown.frame);
}

function turnFile(step) {
  const files = orderedFiles();
  const next = files[files.indexOf(currentFile()) + step];
  return next && update({ fileId: next.id, hasChosen: true });
}

function turnFace(step) {
  const marks = marksInView();
  const index = marks.indexOf(selectedMark());
  return update({
    selected: marks.at(index < 0 ? Math.min(step, 0) : (index + step) % marks.length)?.id,
  });
}

const turnFrame = (step) =>
  update({ frame: within(state.frame + step, 0, currentFile().frames - 1) });
const zoom = (factor) => update({ zoom: within(state.zoom * factor, 1, LARGEST_ZOOM) });

// No frame is skipped, since one frame is enough to show a face. A slow machine plays slowly.
async function play() {
  if (state.isPlaying) return update({ isPlaying: false });
  const [file, run] = [currentFile(), Symbol()];
  await update({ isPlaying: run, frame: state.frame === file.frames - 1 ? 0 : state.frame });
  while (state.isPlaying === run && state.fileId === file.id && state.frame < file.frames - 1) {
    const beat = new Promise((resolve) => setTimeout(resolve, 1000 / (file.rate ?? 1)));
    await Promise.all([turnFrame(1), beat]);
  }
  if (state.isPlaying === run) update({ isPlaying: false });
}

async function check() {
  const { id, is_checked } = currentFile();
  await send("PUT", `/files/${id}/checked?value=${!is_checked}`);
  return is_checked || turnFile(1);
}

async function step(way) {
  const fileId = await send("POST", `/history/${way}`);
  return fileId !== null && update({ fileId });
}

// The notice is shown when the server has finished.
async function start(path, body) {
  await send("POST", path, body);
  update({ awaitsNotice: true });
}

function offerExport() {
  const files = [...state.files.values()];
  const count = (test) => files.filter(test).length;
  const method = state.setup.methods.find((one) => one.name === state.look.method);
  const warnings = [
    [count((file) => isReady(file) && !file.is_checked), "not marked as checked."],
    [count((file) => isReady(file) && !file.hidden && !file.visible), "with no face marked."],
    [count((file) => file.visible), "with a face left visible."],
    [count((file) => file.concern === "failed"), "left out as unreadable."],
  ];
  const lines = warnings
    .filter(([files]) => files)
    .map(([files, words]) => `${counted(files, "file")} ${words}`);
  $("#export-summary").textContent =
    `${counted(count(isReady), "file")} to ${state.setup.output}, with ${method.title}. ` +
    `Who can still recognise the faces: ${method.audience.toLowerCase()}.`;
  $("#export-warnings").replaceChildren(
    ...[...lines, ...state.setup.unlisted].map((line) => element("li", {}, line)),
  );
  $("#audio-row").hidden = !count((file) => file.is_video);
  $("#export-dialog").showModal();
}

function confirmExport() {
  $("#export-dialog").close();
  return start(`/export?overwrite=${$("#overwrite").checked}`, {
    ...state.look,
    keep_audio: $("#audio").checked,
  });
}

const always = () => true;
const hasPicture = () => Boolean(state.shown);
const hasFrames = () => hasPicture() && currentFile().frames > 1;
const mayEdit = () => hasPicture() && !state.server.is_locked;
const hasMark = () => mayEdit() && Boolean(selectedMark());
const hasBox = () => hasMark() && Boolean(state.shown.boxes[state.selected]);
const mayExport = () =>
  !state.server.activity && !state.upload && [...state.files.values()].some(isReady);

// For each action: when it is possible, and what it does.
export const actions = {
  nextFile: [always, () => turnFile(1)],
  previousFile: [always, () => turnFile(-1)],
  check: [hasPicture, check],
  nextFace: [hasPicture, () => turnFace(1)],
  previousFace: [hasPicture, () => turnFace(-1)],
  deselect: [always, () => update({ selected: null })],
  add: [mayEdit, addBox],
  nudge: [hasBox, nudge],
  toggle: [hasMark, () => edit({ hide: !selectedMark().hide })],
  remove: [hasMark, () => send("DELETE", markPath())],
  person: [
    () => hasBox() && !state.server.activity,
    () => start(`${markPath()}/person?frame=${state.shown.frame}`),
  ],
  turnFrame: [hasFrames, turnFrame],
  play: [hasFrames, play],
  startHere: [() => hasMark() && hasFrames(), () => edit({ end: "first" })],
  endHere: [() => hasMark() && hasFrames(), () => edit({ end: "last" })],
  view: [hasPicture, () => update({ view: VIEWS[(VIEWS.indexOf(state.view) + 1) % VIEWS.length] })],
  zoomIn: [hasPicture, () => zoom(2)],
  zoomOut: [hasPicture, () => zoom(1 / 2)],
  zoomFit: [hasPicture, () => zoom(0)],
  undo: [() => state.server.can_undo && !state.server.is_locked, () => step("undo")],
  redo: [() => state.server.can_redo && !state.server.is_locked, () => step("redo")],
  browse: [always, () => $("#picker").click()],
  export: [mayExport, offerExport],
  confirmExport: [mayExport, confirmExport],
  help: [always, () => $("#help").showModal()],
  close: [always, () => $("dialog[open]").close()],
};

export function perform(name, ...details) {
  const [isPossible, run] = actions[name];
  return isPossible() && run(...details);
}
