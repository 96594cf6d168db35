import { useApi } from "../engine/api";
import type { Step, TurnFigures } from "../engine/types";
import { price, Words } from "./EventRow";
import { cacheShare, count, date, duration, percent } from "./format";
import { Dialog, Loaded, Private } from "./layout";
import { TryAgain, useCanReplay } from "./Replay";

export function TurnDialog({ id, close }: { id: string; close: () => void }) {
  const turn = useApi<{ figures: TurnFigures; steps: Step[] }>(`/turns/${encodeURIComponent(id)}`);
  const canReplay = useCanReplay();
  return (
    <Dialog title="Inside this turn" className="sheet" close={close}>
      <Loaded from={turn}>
        {({ figures, steps }) => (
          <>
            <p className="muted">
              {date(figures.timestamp)} · {figures.outcome}
            </p>
            <dl className="figures">
              {Object.entries({
                Time: duration(figures.seconds),
                Cost: price(figures.usd),
                "Tokens in, out": `${count(figures.input_tokens)}, ${count(figures.output_tokens)}`,
                Cached: percent(cacheShare(figures)),
              }).map(([name, value]) => (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>{value}</dd>
                </div>
              ))}
            </dl>
            {canReplay && steps.length > 0 && <TryAgain turn={id} />}
            {steps.map((step, place) => (
              <StepView key={place} step={step} number={place + 1} />
            ))}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function StepView({ step, number }: { step: Step; number: number }) {
  return (
    <section className="step stack">
      <h3>
        Step {number} <span className="chip">{step.model}</span>
      </h3>
      {step.lines.length > 0 && (
        <table>
          <thead>
            <tr>
              <th>She was given</th>
              <th>Priority</th>
              <th>Because</th>
            </tr>
          </thead>
          <tbody>
            {step.lines.map((line) => (
              <tr key={line.id}>
                <td>
                  <Words event={line} /> <span className="chip">{line.conversation}</span>{" "}
                  <Private audience={line.audience} />
                </td>
                <td>{line.metadata.priority.toFixed(2)}</td>
                <td>{line.metadata.reason}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {step.textures.map((texture) => (
        <p key={texture} className="muted">
          {texture}
        </p>
      ))}
      <details open={number === 1}>
        <summary>What she recalled and was told</summary>
        <pre>{step.briefing}</pre>
      </details>
      {step.thought && <p className="prose muted">She thought: {step.thought}</p>}
      {step.acts.map((act) => (
        <p key={act.id} className="act">
          <Words event={act} />
        </p>
      ))}
    </section>
  );
}
