"use strict";

const SHORTEST_SECONDS = 0.1;

function connect(sample) {
  const audio = sample.querySelector("audio");
  const playhead = sample.querySelector(".playhead");
  const spectrogram = sample.querySelector(".spectrogram");
  const start = Number(sample.dataset.start);
  const span = Number(sample.dataset.span);
  let stopAt = Infinity;
  let frame = 0;

  function play(from, until) {
    stopAt = until;
    audio.currentTime = Math.max(from, 0);
    audio.play().catch((error) => {
      if (error.name !== "AbortError") throw error; // a quick second click interrupts the first
    });
  }

  function follow() {
    cancelAnimationFrame(frame);
    playhead.hidden = false;
    playhead.style.setProperty("--at", Math.min(audio.currentTime / span, 1));
    if (audio.currentTime >= stopAt) {
      stopAt = Infinity;
      audio.pause();
    }
    if (!audio.paused) frame = requestAnimationFrame(follow);
  }

  audio.addEventListener("timeupdate", follow);
  audio.addEventListener("play", () => {
    for (const other of document.querySelectorAll("audio")) if (other !== audio) other.pause();
    follow();
  });
  sample.addEventListener("toggle", () => sample.open || audio.pause());
  spectrogram.addEventListener("click", (click) => play((span * click.offsetX) / spectrogram.clientWidth, Infinity));
  sample.addEventListener("click", ({ target }) => {
    if (!target.matches("button[data-onset]")) return;
    const onset = target.dataset.onset - start;
    play(onset, Math.max(target.dataset.offset - start, onset + SHORTEST_SECONDS));
  });
  sample.addEventListener("change", ({ target }) => {
    for (const part of sample.querySelectorAll("[data-system]")) part.hidden = part.dataset.system !== target.value;
  });
}

// A timeline is one stop of the Tab key. Left and right move through time, up and down through the classes.
function steer(timeline) {
  const byTime = [...timeline.querySelectorAll("button")].sort((a, b) => a.dataset.onset - b.dataset.onset);
  const rove = (chosen) => byTime.forEach((button) => (button.tabIndex = button === chosen ? 0 : -1));
  const nearest = (lane, { dataset: { onset } }) =>
    [...(lane?.querySelectorAll("button") ?? [])].sort(
      (a, b) => Math.abs(a.dataset.onset - onset) - Math.abs(b.dataset.onset - onset),
    )[0];

  rove(byTime[0]);
  timeline.addEventListener("focusin", ({ target }) => rove(target));
  timeline.addEventListener("keydown", (press) => {
    const button = press.target;
    const lane = button.closest(".lane");
    const moves = {
      ArrowLeft: () => byTime[byTime.indexOf(button) - 1],
      ArrowRight: () => byTime[byTime.indexOf(button) + 1],
      ArrowUp: () => nearest(lane.previousElementSibling, button),
      ArrowDown: () => nearest(lane.nextElementSibling, button),
      Home: () => byTime[0],
      End: () => byTime.at(-1),
    };
    if (!(press.key in moves)) return;
    press.preventDefault();
    moves[press.key]()?.focus();
  });
}

document.querySelectorAll(".sample").forEach(connect);
document.querySelectorAll(".timeline").forEach(steer);
