// The picture with its boxes: drawing, moving, resizing, zooming and comparing.

import { drawBox, moveBox } from "./actions.js";
import { $, element } from "./dom.js";
import {
  currentFile,
  isReady,
  kindOf,
  marksInView,
  onChange,
  render,
  state,
  update,
} from "./store.js";

const LABELS = { hidden: "Hidden", doubtful: "Doubtful, hidden", visible: "Stays visible" };
const CLICK_PIXELS = 4; // A shorter drag is a click.
const [canvas, viewport] = [$("#canvas"), $("#viewport")];
let isDragging = false;

function place(node, box) {
  const [width, height] = state.shown.size;
  const [left, top, across, down] = box.map(
    (value, axis) => `${(100 * value) / (axis % 2 ? height : width)}%`,
  );
  Object.assign(node.style, { left, top, width: across, height: down });
}

function boxNode(mark) {
  const node = element("div", { className: `box ${kindOf(mark)}` });
  node.classList.toggle("selected", mark.id === state.selected);
  Object.assign(node.dataset, { mark: mark.id, label: LABELS[kindOf(mark)] });
  for (const corner of ["nw", "ne", "sw", "se"]) {
    node.appendChild(element("i", { className: "handle" })).dataset.corner = corner;
  }
  place(node, state.shown.boxes[mark.id]);
  return node;
}

function showImage(id, image) {
  const old = $(`#${id}`);
  if (!image || image === old) return;
  old.replaceWith(Object.assign(image, { id, alt: old.alt, draggable: false }));
  URL.revokeObjectURL(image.src);
}

// The point at the middle of the view stays there, or the selected face moves there.
function resize() {
  const [width, height] = state.shown.size;
  const fit = Math.min(viewport.offsetWidth / width, viewport.offsetHeight / height);
  const [across, down] = [width, height].map((side) =>
    Math.max(Math.floor(side * fit * state.zoom), 1),
  );
  if (canvas.offsetWidth === across && canvas.offsetHeight === down) return;
  const box = state.shown.boxes[state.selected];
  const x = box
    ? (box[0] + box[2] / 2) / width
    : (viewport.scrollLeft + viewport.clientWidth / 2) / viewport.scrollWidth;
  const y = box
    ? (box[1] + box[3] / 2) / height
    : (viewport.scrollTop + viewport.clientHeight / 2) / viewport.scrollHeight;
  Object.assign(canvas.style, { width: `${across}px`, height: `${down}px` });
  viewport.scrollTo(x * across - viewport.clientWidth / 2, y * down - viewport.clientHeight / 2);
}

function emptyWords(file) {
  if (!file)
    return ["Drop photos or a video here", "They stay on this computer, and are never changed."];
  if (file.concern === "failed")
    return ["This file will not be exported", `${file.name} ${file.note}`];
  return ["Finding faces…", ""];
}

function bannerWords(file) {
  if (!isReady(file)) return "";
  if (file.note) return `This file ${file.note}`;
  return file.hidden + file.visible
    ? ""
    : "No face was found here. If you see one, drag a box over it.";
}

onChange(() => {
  const [file, shown] = [currentFile(), state.shown];
  $("#file-name").textContent = file?.name ?? "";
  $("#zoom").textContent = state.zoom === 1 ? "Fit" : `${state.zoom}×`;
  $("#banner").hidden = !($("#banner").textContent = bannerWords(file));
  $("#empty").hidden = isReady(file);
  [$("#empty h2").textContent, $("#empty p").textContent] = emptyWords(file);
  for (const button of document.querySelectorAll("button[data-view]")) {
    button.setAttribute("aria-pressed", button.dataset.view === state.view);
  }
  canvas.hidden = !shown;
  if (!shown || isDragging) return;
  canvas.dataset.view = shown.after ? state.view : "before";
  showImage("before", shown.before);
  showImage("after", shown.after);
  $("#boxes").replaceChildren(...marksInView().map(boxNode));
  // The timeline and the banner take their room in this same pass.
  queueMicrotask(() => state.shown && resize());
});

function pointOf(event) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
  return shares.map((share, axis) => Math.min(Math.max(share, 0), 1) * state.shown.size[axis]);
}

function between([x, y], [otherX, otherY]) {
  const side = (a, b) => Math.max(Math.abs(a - b), 2);
  return [Math.min(x, otherX), Math.min(y, otherY), side(x, otherX), side(y, otherY)];
}

// A function from the pointer's place to the box that this drag makes.
function shaper(start, box, corner) {
  if (!box) return (point) => between(start, point);
  const [x, y, width, height] = box;
  if (!corner) return (point) => [x + point[0] - start[0], y + point[1] - start[1], width, height];
  return (point) =>
    between([corner[1] === "w" ? x + width : x, corner[0] === "n" ? y + height : y], point);
}

function follow(down, onMove, onEnd) {
  const listening = new AbortController();
  const finish = (event) => {
    listening.abort();
    isDragging = false;
    onEnd(event.type === "pointerup");
  };
  isDragging = true;
  canvas.setPointerCapture(down.pointerId);
  canvas.addEventListener("pointermove", (event) => state.shown && onMove(event), listening);
  canvas.addEventListener("pointerup", finish, listening);
  canvas.addEventListener("pointercancel", finish, listening);
}

canvas.onpointerdown = (down) => {
  if (down.button !== 0) return;
  if (down.target.closest("#divider")) {
    const split = (event) => `${(100 * pointOf(event)[0]) / state.shown.size[0]}%`;
    return follow(down, (event) => canvas.style.setProperty("--split", split(event)), render);
  }
  // With Shift, a new box can start on top of another.
  const mark = down.shiftKey ? null : Number(down.target.closest(".box")?.dataset.mark) || null;
  const { fileId, shown } = state;
  const shape = shaper(pointOf(down), shown.boxes[mark], down.target.dataset.corner);
  update({ selected: mark, hasChosen: true, isPlaying: false, frame: shown.frame });
  const node = mark ? $(".box.selected") : element("div", { className: "box" });
  let box = null;
  const onMove = (event) => {
    if (
      !box &&
      Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < CLICK_PIXELS
    )
      return;
    box = shape(pointOf(event));
    if (!node.isConnected) $("#boxes").append(node);
    place(node, box);
  };
  follow(down, onMove, (isComplete) => {
    if (!(box && isComplete && fileId === state.fileId)) return render();
    return mark ? moveBox(box, shown.frame) : drawBox(box, shown.frame);
  });
};

for (const button of document.querySelectorAll("button[data-view]")) {
  button.onclick = () => update({ view: button.dataset.view });
}
addEventListener("resize", render);
