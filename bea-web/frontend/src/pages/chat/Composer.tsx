import { ImagePlus, Mic, SendHorizontal, Square, X } from "lucide-react";
import { useRef, useState } from "react";
import { Button, Form, Submit } from "../../components/controls";
import { attempt } from "../../components/toasts";
import { post } from "../../engine/api";
import { store } from "../../engine/store";
import { useMicrophone } from "../../sound/useMicrophone";
import { TalkButton } from "./TalkButton";

export const MODES = {
  stage: { title: "On stage", lead: "Her audience may hear the answer.", prompt: "Say something on stage" },
  private: { title: "In private", lead: "She answers only here.", prompt: "Say something in private" },
  note: {
    title: "Director's note",
    lead: "She acts on it for 30 minutes, and never reads it out.",
    prompt: "Steer her",
  },
};
export type Mode = keyof typeof MODES;

type Picture = { name: string; media_type: string; url: string };

const PICTURE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MOST_PICTURES = 4;
const MOST_PICTURE_BYTES = 5_000_000;

const draft = store("");

async function readPicture(file: File): Promise<Picture> {
  if (!PICTURE_TYPES.includes(file.type)) throw new Error(`${file.name} is not a PNG, JPEG, GIF or WebP picture.`);
  if (file.size > MOST_PICTURE_BYTES) throw new Error(`${file.name} has over 5 MB. Make it smaller.`);
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    reader.onload = resolve;
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
  return { name: file.name, media_type: file.type, url: reader.result as string };
}

export function Composer({ mode, hasVoice }: { mode: Mode; hasVoice: boolean }) {
  const text = draft.useValue();
  const [pictures, setPictures] = useState<Picture[]>([]);
  const chooser = useRef<HTMLInputElement>(null);
  const microphone = useMicrophone(mode, mode === "private");
  const isNote = mode === "note";

  async function attach(files: File[]) {
    if (pictures.length + files.length > MOST_PICTURES) throw new Error(`A line may carry ${MOST_PICTURES} pictures.`);
    const added = await Promise.all(files.map(readPicture));
    setPictures([...new Map([...pictures, ...added].map((each) => [each.url, each])).values()]);
  }

  async function say() {
    if (isNote) {
      if (text.trim()) await post("/note", { text });
    } else if (text.trim() || pictures.length) {
      const images = pictures.map(({ media_type, url }) => ({ media_type, data: url.split(",")[1] }));
      await post("/chat", {
        message: text.trim() || "Look at this.",
        private: mode === "private",
        images,
        wait: false,
      });
      setPictures([]);
    }
    draft.set(draft.get().replace(text, "")); // whatever was typed meanwhile stays
  }

  return (
    <Form className="composer card" does={say}>
      {!isNote &&
        pictures.map((picture) => (
          <span key={picture.url} className="attached">
            <img src={picture.url} alt={picture.name} />
            <Button
              icon={X}
              label={`Remove ${picture.name}`}
              does={() => setPictures(pictures.filter((each) => each !== picture))}
            />
          </span>
        ))}
      <div className="row fill">
        <textarea
          aria-label="Message"
          dir="auto"
          rows={1}
          placeholder={microphone.isLive ? "The microphone is on" : MODES[mode].prompt}
          value={text}
          onChange={(event) => draft.set(event.target.value)}
          onPaste={({ clipboardData: { files } }) => files.length && attempt(() => attach([...files]))}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            event.currentTarget.form?.requestSubmit();
          }}
        />
        <input
          ref={chooser}
          type="file"
          accept={PICTURE_TYPES.join()}
          multiple
          hidden
          onChange={({ target }) => {
            const files = [...(target.files ?? [])];
            target.value = "";
            attempt(() => attach(files));
          }}
        />
        <Button icon={ImagePlus} label="Show her a picture" disabled={isNote} does={() => chooser.current?.click()} />
        <Button
          icon={microphone.isLive ? Square : Mic}
          className={microphone.isLive ? "recording" : ""}
          label={
            microphone.isLive ? "Switch the microphone off" : hasVoice ? "Talk to her" : "Talking needs the skill voice"
          }
          disabled={isNote || !hasVoice}
          does={microphone.toggle}
        />
        {hasVoice && (mode === "stage" || microphone.isLive) && <TalkButton />}
        <Submit aria-label="Send">
          <SendHorizontal />
        </Submit>
      </div>
    </Form>
  );
}
