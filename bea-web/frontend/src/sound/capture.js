// This runs on the browser's audio thread, and hands the microphone's sound over in packets of 16-bit samples.

const PACKET = 512;

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    samples = [];

    process([[input = []]]) {
      this.samples.push(...input);
      if (this.samples.length >= PACKET) {
        this.port.postMessage(Int16Array.from(this.samples, (sample) => 32767 * Math.max(-1, Math.min(1, sample))));
        this.samples = [];
      }
      return true;
    }
  },
);
