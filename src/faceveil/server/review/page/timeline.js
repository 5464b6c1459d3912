// Scrubbing through a video or an animation, with a bar for each track.

import { $, element } from "./dom.js";
import { currentFile, isReady, kindOf, onChange, state, update } from "./store.js";

let drawnMarks, drawnSelection;

// Each track goes in the first lane that is free by the time it starts.
function inLanes(marks) {
  const lanes = [];
  for (const mark of [...marks].sort((a, b) => a.first - b.first)) {
    const lane = lanes.find((one) => one.at(-1).last < mark.first);
    lane ? lane.push(mark) : lanes.push([mark]);
  }
  return lanes;
}

function bar(mark, frames) {
  const title = `Frames ${mark.first} to ${mark.last}`;
  const button = element("button", { className: kindOf(mark), title, tabIndex: -1 });
  button.classList.toggle("selected", mark.id === state.selected);
  button.style.left = `${(100 * mark.first) / frames}%`;
  button.style.width = `${(100 * (mark.last + 1 - mark.first)) / frames}%`;
  button.onclick = () => {
    update({ selected: mark.id, frame: Math.min(Math.max(state.frame, mark.first), mark.last) });
  };
  return button;
}

function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;
}

onChange(() => {
  const [file, marks] = [currentFile(), state.shown?.marks];
  if (($("#timeline").hidden = !isReady(file) || file.frames === 1)) return;
  Object.assign($("#frame"), { max: file.frames - 1, value: state.frame });
  const frame = state.shown?.frame ?? 0;
  $("#time").textContent = file.rate
    ? `${clock(frame / file.rate)} · frame ${frame} of ${file.frames - 1}`
    : `Page ${frame + 1} of ${file.frames}`;
  $("#play").textContent = state.isPlaying ? "Pause" : "Play";
  if (marks === drawnMarks && state.selected === drawnSelection) return;
  [drawnMarks, drawnSelection] = [marks, state.selected];
  const lane = (tracks) => element("div", {}, ...tracks.map((mark) => bar(mark, file.frames)));
  $("#lanes").replaceChildren(...inLanes(marks ?? []).map(lane));
});

$("#frame").oninput = ({ target }) => update({ frame: target.valueAsNumber, hasChosen: true });
