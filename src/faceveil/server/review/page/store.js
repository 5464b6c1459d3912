// What the page shows, and how it keeps up with the server, which holds the edits and their history.

import { toast } from "./dom.js";
import { call, picture } from "./server.js";

const POLL_MILLISECONDS = 400;
const CONCERNS = ["failed", "faceless", "doubtful", "none", "waiting"];

export const state = {
  setup: null,
  server: { version: -1 },
  files: new Map(),
  fileId: null,
  hasChosen: false, // Until then, the most pressing file is shown.
  frame: 0,
  selected: null,
  view: "before",
  zoom: 1,
  look: {},
  upload: null,
  // One frame with its boxes. They change together, so a box is never drawn on another frame.
  shown: null,
};

const renderers = [];
export const onChange = (renderer) => renderers.push(renderer);
export const render = () => renderers.forEach((renderer) => renderer());

export const currentFile = () => state.files.get(state.fileId);
export const isReady = (file) => Boolean(file) && !["failed", "waiting"].includes(file.concern);
export const marksInView = () =>
  state.shown?.marks.filter((mark) => state.shown.boxes[mark.id]) ?? [];
export const selectedMark = () => state.shown?.marks.find((mark) => mark.id === state.selected);
export const kindOf = (mark) => (!mark.hide ? "visible" : mark.is_doubtful ? "doubtful" : "hidden");

export function orderedFiles() {
  const rank = (file) => CONCERNS.indexOf(file.concern);
  return [...state.files.values()].sort((a, b) => rank(a) - rank(b) || a.id - b.id);
}

export function update(changes) {
  if ("fileId" in changes && changes.fileId !== state.fileId) {
    Object.assign(state, { frame: 0, selected: null, zoom: 1, shown: null });
  }
  Object.assign(state, changes);
  render();
  return catchUp();
}

// Runs `work` one call at a time. Calls that arrive meanwhile share one more run.
function coalesced(work) {
  let running = Promise.resolve();
  let next = null;
  return () =>
    (next ??= running.then(() => {
      next = null;
      return (running = work().catch((error) => toast(error.message)));
    }));
}

const lastFetched = {};

function fetchedOnce(slot, key, fetcher) {
  if (lastFetched[slot]?.key !== key) {
    lastFetched[slot] = { key, value: fetcher() };
    lastFetched[slot].value.catch(() => delete lastFetched[slot]);
  }
  return lastFetched[slot].value;
}

async function decoded(path) {
  const { blob, size } = await picture(path);
  const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
  await image.decode();
  return { image, size };
}

const catchUp = coalesced(async () => {
  const [file, frame] = [currentFile(), state.frame];
  if (!isReady(file)) return;
  const path = `/files/${file.id}/frames/${frame}`;
  const scale = state.zoom > 1 ? "full" : "screen";
  const hidden = `${path}/after/${scale}?${new URLSearchParams(state.look)}`;
  const [before, after, boxes, marks] = await Promise.all([
    fetchedOnce("before", path + scale, () => decoded(`${path}/before/${scale}`)),
    state.view !== "before" &&
      fetchedOnce("after", `${hidden} ${file.version}`, () => decoded(hidden)),
    fetchedOnce("boxes", `${path} ${file.version}`, () => call("GET", `${path}/boxes`)),
    fetchedOnce("marks", `${file.id} ${file.version}`, () =>
      call("GET", `/files/${file.id}/marks`),
    ),
  ]).catch((error) => {
    if (state.view !== "before") update({ view: "before" }); // Or an old result would pass as new.
    throw error;
  });
  if (file.id !== state.fileId) return;
  state.shown = {
    frame,
    size: before.size,
    before: before.image,
    after: after?.image,
    boxes,
    marks,
  };
  render();
});

let pollTimer;

export const sync = coalesced(async () => {
  clearTimeout(pollTimer);
  const { files, ...server } = await call("GET", `/state?since=${state.server.version}`);
  files.forEach((file) => state.files.set(file.id, file));
  if (server.activity) pollTimer = setTimeout(sync, POLL_MILLISECONDS);
  const fileId = state.hasChosen ? state.fileId : (orderedFiles()[0]?.id ?? null);
  await update({ server, fileId });
});

// Sends one change, then shows what the server made of it, even if that is a refusal.
export async function send(method, path, body) {
  state.hasChosen = true;
  try {
    return await call(method, path, body);
  } finally {
    await sync();
  }
}
