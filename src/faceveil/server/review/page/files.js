// The list of files, and adding to it.

import { $, counted, element, row, toast } from "./dom.js";
import { picture } from "./server.js";
import { isReady, onChange, orderedFiles, send, state, update } from "./store.js";

const GROUPS = {
  failed: "Look first",
  faceless: "Look first",
  doubtful: "Look first",
  none: "Clear",
  waiting: "Waiting",
};
const rows = new Map();
let drawnVersion, drawnId;

const thumbnails = new IntersectionObserver((sightings) => {
  for (const { target } of sightings.filter((one) => one.isIntersecting)) {
    thumbnails.unobserve(target);
    picture(`/files/${target.dataset.file}/thumbnail`).then(({ blob }) => {
      target.style.backgroundImage = `url(${URL.createObjectURL(blob)})`;
    });
  }
});

function detail(file) {
  if (file.concern === "waiting") return "Not searched yet";
  if (file.concern === "failed") return "Cannot be opened";
  const parts = [
    file.hidden &&
      `${counted(file.hidden, file.is_video ? "track" : "face")}${file.visible ? " hidden" : ""}`,
    file.visible && `${file.visible} visible`,
    file.doubtful && `${file.doubtful} doubtful`,
  ];
  return parts.filter(Boolean).join(", ") || "No face found";
}

function tone(file) {
  if (!isReady(file)) return file.concern;
  return file.visible ? "visible" : file.doubtful ? "doubtful" : file.hidden ? "clear" : "faceless";
}

function fileRow(file) {
  const known = rows.get(file.id);
  if (known?.file === file) return known.button;
  const thumbnail = known?.thumbnail ?? element("div", { className: "picture" });
  if (isReady(file) && !thumbnail.dataset.file) {
    thumbnail.dataset.file = file.id;
    thumbnails.observe(thumbnail);
  }
  const button = row(thumbnail, file.name, detail(file));
  button.classList.add(tone(file), file.is_checked ? "checked" : "unchecked");
  button.title = file.name;
  button.onclick = () => update({ fileId: file.id, hasChosen: true });
  rows.set(file.id, { file, button, thumbnail });
  return button;
}

function drawList() {
  const [files, list] = [orderedFiles(), document.createDocumentFragment()];
  files.forEach((file, index) => {
    const group = GROUPS[file.concern];
    if (group !== GROUPS[files[index - 1]?.concern]) list.append(element("h3", {}, group));
    list.append(fileRow(file));
  });
  $("#files").replaceChildren(list);
  const checked = files.filter((file) => file.is_checked).length;
  $("#checked-count").textContent = files.length ? `${checked} of ${files.length} checked` : "";
}

onChange(() => {
  if (drawnVersion !== state.server.version) drawList();
  rows.get(drawnId)?.button.removeAttribute("aria-current");
  const current = rows.get(state.fileId)?.button;
  current?.setAttribute("aria-current", "true");
  if (drawnId !== state.fileId) current?.scrollIntoView({ block: "nearest" });
  [drawnVersion, drawnId] = [state.server.version, state.fileId];
});

async function upload(files) {
  for (const [index, file] of files.entries()) {
    update({ upload: { label: "Adding files", done: index, total: files.length } });
    try {
      const fileId = await send("POST", `/files?name=${encodeURIComponent(file.name)}`, file);
      if (index === 0) update({ fileId });
    } catch (error) {
      toast(`${file.name}: ${error.message}`);
    }
  }
  update({ upload: null });
}

$("#picker").onchange = ({ target }) => {
  upload([...target.files]);
  target.value = "";
};

addEventListener("dragover", (event) => {
  event.preventDefault();
  $("#drop").hidden = !event.dataTransfer.types.includes("Files");
});
addEventListener("dragleave", (event) => ($("#drop").hidden ||= !event.relatedTarget));
addEventListener("drop", (event) => {
  event.preventDefault();
  $("#drop").hidden = true;
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const files = items.filter((item) => !item.webkitGetAsEntry()?.isDirectory);
  if (files.length < items.length)
    toast("Drop the files themselves, or name the folder on the command line.");
  upload(files.map((item) => item.getAsFile()));
});
