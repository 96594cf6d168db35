interface BarsProps {
  label: string;
  /** How many bars the width holds. The last of them is the newest. */
  slots: number;
  bars: { key: string; value: number; says: string }[];
  most?: number;
}

export function Bars({ label, slots, bars, most = Math.max(...bars.map((bar) => bar.value)) }: BarsProps) {
  const free = Array.from({ length: Math.max(0, slots - bars.length) }, (_, place) => `free ${place}`);
  return (
    <div className="bars" role="img" aria-label={`${label}: ${bars.map((bar) => bar.says).join(", ") || "none yet"}`}>
      {free.map((key) => (
        <i key={key} className="free" />
      ))}
      {bars.map(({ key, value, says }) => (
        <i
          key={key}
          title={says}
          className={value ? "" : "free"}
          style={{ height: `${(100 * value) / (most || 1)}%` }}
        />
      ))}
    </div>
  );
}

export function Gauge({ label, share }: { label: string; share: number }) {
  return <progress className={share >= 0.8 ? "high" : ""} aria-label={label} value={share} />;
}
