// Posts the browser's motion events as they are; the robot puts units and signs right.

const BATCH_MS = 100;
const RETRY_MS = 500;
const TIMEOUT_MS = 2000;
const BACKLOG_MS = 2500; // the robot waits no longer for a late sample
const NO_MOTION_MS = 1500;
const HOLD_MS = 1000; // a brush in the pocket must not stop the sharing
const START_AGAIN = [403, 409]; // wrong token; no room for this phone

// For each state: the headline, and the advice where the robot gives none.
const TEXTS = {
  idle: ["Let the robot find you", "It looks for the person who moves as this phone does. Only the phone's motion is shared, and only with the robot."],
  starting: ["Connecting…", ""],
  locked: ["The robot sees you", ""],
  searching: ["Looking for you…", "Walk a few steps where the robot can see you."],
  ambiguous: ["Which one are you?", "Stop, turn round or wave the phone."],
  lost: ["The robot has lost you", "Walk back into its view."],
  no_imu: ["Waiting for your motion", "Keep this page open."],
  no_camera: ["The robot cannot see", "Its camera sends no images."],
  unheard: ["Connected", "The robot gets your motion, but does not say whether it sees you."],
  offline: ["Reconnecting…", "Stay on the robot's Wi-Fi."],
  problem: ["Something is wrong", ""],
  refused: ["Not sharing", ""],
};

const element = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
// Unlike performance.now() alone, this carries on across a reload.
const clockMs = (sinceLoadMs = performance.now()) => performance.timeOrigin + sinceLoadMs;

let sharing = null; // the ids of the session that is running
let samples = [];
let lastMotionMs = 0;
let tilt = [null, null];
let wakeLock = null;
let holdTimer;

function setText(id, text) {
  // Screen readers announce every assignment.
  if (element(id).textContent !== text) element(id).textContent = text;
}

function show(state, advice = "", phone = "") {
  const [headline, usualAdvice] = Object.hasOwn(TEXTS, state) ? TEXTS[state] : TEXTS.unheard;
  const screen = wakeLock?.released === false ? "Leave the screen on." : "Do not let the screen lock.";
  document.body.dataset.state = state;
  setText("headline", headline);
  setText("advice", advice || usualAdvice);
  setText("note", sharing && phone ? `Sharing as “${phone}”. ${screen}` : "");
  element("start").hidden = Boolean(sharing);
  element("stop").hidden = !sharing;
}

// A random id, kept if the browser allows it.
function keptId(storage, key) {
  const id = crypto.randomUUID();
  try {
    window[storage][key] ??= id;
    return window[storage][key];
  } catch {
    return id;
  }
}

function onMotion({ timeStamp, accelerationIncludingGravity: acc, rotationRate: turn }) {
  if (!sharing || acc?.x == null) return;
  lastMotionMs = clockMs(timeStamp);
  samples.push([lastMotionMs, acc.x, acc.y, acc.z, turn?.alpha, turn?.beta, turn?.gamma, ...tilt]);
  while (samples[0][0] < lastMotionMs - BACKLOG_MS) samples.shift();
}

async function post(path, ids, batch) {
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(), TIMEOUT_MS);
  const response = await fetch(path, {
    method: "POST",
    headers: { Authorization: `Bearer ${encodeURIComponent(location.hash.slice(1))}` },
    body: JSON.stringify({ ...ids, samples: batch }),
    signal: timeout.signal,
  });
  return { status: response.status, text: await response.text() };
}

async function sendBatch(ids) {
  const batch = samples.slice();
  const reply = await post("samples", ids, batch).catch(() => null);
  if (sharing !== ids) return;
  if (!reply) {
    show("offline");
    return sleep(RETRY_MS);
  }
  samples = samples.filter(([ms]) => ms > batch.at(-1)[0]);
  if (reply.status === 200) {
    const { state, advice, phone } = JSON.parse(reply.text);
    show(state, advice, phone);
  } else if (START_AGAIN.includes(reply.status)) {
    // No retry: a forgotten page must not get the robot once the other phone has gone.
    stop("refused", reply.text);
  } else {
    show("problem", reply.text);
  }
}

async function keepAwake() {
  if (!sharing || document.hidden) return;
  wakeLock = await navigator.wakeLock?.request("screen").catch(() => null);
}

async function start() {
  // iOS asks its user, and only during a tap.
  const asked = [window.DeviceMotionEvent, window.DeviceOrientationEvent].map((event) =>
    event?.requestPermission?.().catch(() => "denied"),
  );
  if ((await Promise.all(asked)).includes("denied")) {
    return show("refused", "Motion access was denied. Close the browser, scan the code again and choose Allow.");
  }
  if (sharing) return;
  const ids = { device: keptId("localStorage", "device"), session: keptId("sessionStorage", "session") };
  [sharing, samples, lastMotionMs] = [ids, [], clockMs()];
  addEventListener("devicemotion", onMotion);
  addEventListener("deviceorientation", onTilt);
  keepAwake();
  show("starting");
  while (sharing === ids) {
    if (samples.length) await sendBatch(ids);
    else if (clockMs() - lastMotionMs > NO_MOTION_MS) {
      show("problem", "This browser gives no motion. Use a phone, and allow motion sensors for this site.");
    }
    await sleep(BATCH_MS);
  }
}

function onTilt({ beta, gamma }) {
  tilt = [beta, gamma];
}

function stop(state, advice) {
  sharing = null;
  removeEventListener("devicemotion", onMotion);
  removeEventListener("deviceorientation", onTilt);
  wakeLock?.release();
  show(state, advice);
  try {
    delete sessionStorage.session;
  } catch {
    // Nothing was kept.
  }
}

function leave() {
  if (!sharing) return;
  post("leave", sharing, []).catch(() => null); // failing that, the robot notices the silence
  stop("idle");
}

element("start").onclick = start;
element("stop").onpointerdown = () => (holdTimer = setTimeout(leave, HOLD_MS));
element("stop").onpointerup = element("stop").onpointerleave = () => clearTimeout(holdTimer);
element("stop").onclick = (event) => event.detail === 0 && leave(); // keyboard or screen reader
element("stop").oncontextmenu = (event) => event.preventDefault();
document.onvisibilitychange = () => {
  // A hidden page gets no motion, loses its wake lock, and comes back with old news.
  if (sharing) show("starting");
  keepAwake();
};
show("idle");
