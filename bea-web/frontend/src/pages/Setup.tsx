import { useState } from "react";
import { Button, Choice, Form, Submit } from "../components/controls";
import { titled } from "../components/format";
import { Card, Loaded, Page } from "../components/layout";
import { toast } from "../components/toasts";
import { post, useApi } from "../engine/api";
import { saveSettings, trySettings } from "../engine/controls";
import type { Profile, Setting } from "../engine/types";
import { Guide } from "../shell/Guide";

/** The same steps as `bea setup`. */
export function SetupPage() {
  const profiles = useApi<Profile[]>("/setup/profiles");
  const [name, setName] = useState("solo");
  const profile = profiles.data?.find((each) => each.name === name);
  return (
    <Page title="Setup" lead="Each answer is tested before it is saved. It is safe to go through again.">
      <Loaded from={profiles}>
        {() =>
          profile && (
            <>
              <Card title="What is she for?">
                <Choice
                  label="Profile"
                  options={profiles.data?.map((each) => each.name) ?? []}
                  value={name}
                  set={setName}
                  show={titled}
                />
                <Basics key={name} profile={profile} />
              </Card>
              <Card title="Her model">
                <Guide done={() => toast("Her model answers, and is saved.")} />
              </Card>
              {Object.entries(profile.skills).map(
                ([skill, paths]) => paths.length > 0 && <SkillStep key={skill} skill={skill} paths={paths} />,
              )}
              {name === "stream" && <Rehearsal />}
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Basics({ profile }: { profile: Profile }) {
  const plain = Object.keys(profile.skills).filter((skill) => !profile.skills[skill]?.length);
  async function apply(answers: Record<string, string>) {
    const switches = Object.fromEntries(plain.map((skill) => [`skills.${skill}.enabled`, true]));
    if (await saveSettings({ ...profile.changes, ...switches, ...answers })) toast("Saved.");
  }
  return (
    <Form className="stack" does={apply}>
      <p>
        {profile.summary} {profile.why} {plain.length > 0 && `It switches on: ${plain.join(", ")}.`}
      </p>
      <Question path="language" />
      <Question path="timezone" />
      <Question path="budget.daily_usd" />
      <Submit>Use this profile</Submit>
    </Form>
  );
}

function SkillStep({ skill, paths }: { skill: string; paths: string[] }) {
  const [outcome, setOutcome] = useState("");
  async function add(answers: Record<string, string>) {
    const given = Object.fromEntries(Object.entries(answers).filter(([, answer]) => answer));
    const probe = await trySettings({ ...given, [`skills.${skill}.enabled`]: true }, skill);
    setOutcome(`${probe.message} ${probe.ok ? "It is on." : "Nothing was saved."}`);
  }
  return (
    <Card title={titled(skill)}>
      <Form className="stack" does={add}>
        {paths.map((path) => (
          <Question key={path} path={path} />
        ))}
        <p role="status">{outcome}</p>
        <Submit>Test and switch on {skill}</Submit>
      </Form>
    </Card>
  );
}

function Question({ path }: { path: string }) {
  const setting = useApi<Setting[]>("/settings").data?.find((each) => each.path === path);
  if (!setting) return null;
  const now = String(setting.value ?? "");
  return (
    <label>
      {setting.help.replaceAll("`", "")}
      <input
        name={path}
        {...(setting.secret
          ? { type: "password", autoComplete: "new-password", placeholder: now }
          : { defaultValue: now })}
      />
    </label>
  );
}

function Rehearsal() {
  const [lines, setLines] = useState<string[]>([]);
  return (
    <Card title="Rehearsal">
      <p className="muted">She says a line on stage, and answers a test donation. Watch her face and captions.</p>
      <div role="status">
        {lines.map((line) => (
          <p key={line}>{line}</p>
        ))}
      </div>
      <Button does={async () => setLines(await post<string[]>("/setup/rehearse"))}>Rehearse</Button>
    </Card>
  );
}
