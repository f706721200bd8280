// What the imitation sites share: they tell the server what happens, and the S key ends an episode.
const $ = (selector) => document.querySelector(selector);
const flags = new URLSearchParams(location.search);
const show = (html) => (document.body.innerHTML = html);
const later = (action) => setTimeout(action, 150);

function tell(what, value) {
  const request = new XMLHttpRequest();
  request.open("POST", "/events", false);
  request.send(JSON.stringify([what, value]));
  return JSON.parse(request.responseText);
}

async function tellImage(input) {
  const image = await createImageBitmap(input.files[0]);
  tell("image", [image.width, image.height]);
}

function play(canvas, onEnd) {
  const paint = (colour) => {
    const context = canvas.getContext("2d");
    context.fillStyle = colour;
    context.fillRect(0, 0, canvas.width, canvas.height);
  };
  paint("#00f");
  canvas.addEventListener("keydown", (event) => {
    if (event.isTrusted) tell(event.repeat ? "repeat" : "down", event.code);
    paint("#f00");
  });
  canvas.addEventListener("keyup", (event) => {
    if (!event.isTrusted) return;
    tell("up", event.code);
    if (event.code === "KeyS") later(onEnd);
  });
}

function download() {
  Object.assign(document.createElement("a"), { href: "/video.mp4", download: "world.mp4" }).click();
}
