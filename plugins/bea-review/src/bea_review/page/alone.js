// The queue as a page of its own, for a moderator, a phone or an OBS dock.

import mount from "./queue.js";

mount(document.querySelector("main"));
