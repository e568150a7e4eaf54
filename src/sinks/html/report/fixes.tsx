import type { VNode } from "preact";
import { formatUsd, plural } from "../../../model/format.js";
import { money } from "../../../model/money.js";
import type { Example, Fix, ReportView } from "../../../model/report/report.js";
import type { Worth } from "../../words/report.js";
import { fraction, isPositive, moreFixes, worth } from "../../words/report.js";
import { ExampleRun } from "./evidence.js";
import { AdviceText, Command, Track } from "./parts.js";

const FIXES_SHOWN = 6;

function Remedy({ fix }: { fix: Fix }): VNode {
  const overlap = money(fix.wasted_cost_usd) - money(fix.claimed_cost_usd);
  return (
    <dl class="remedy">
      <div>
        <dt>The change</dt>
        <dd>
          <AdviceText text={fix.recommendation} />
        </dd>
      </div>
      <div>
        <dt>A test to add</dt>
        {fix.recommended_tests.map((test) => (
          <dd>
            <AdviceText text={test} />
          </dd>
        ))}
      </div>
      {[fix.wasted_cost_usd, fix.potential_savings_usd].some(isPositive) && (
        <div>
          <dt>The dollars</dt>
          <dd>
            <AdviceText text={fix.arithmetic} />
            {overlap > 0n &&
              ` That is ${formatUsd(fix.wasted_cost_usd)}, of which ${formatUsd(overlap)} is counted elsewhere.`}
          </dd>
        </div>
      )}
    </dl>
  );
}

function FixRow({
  fix,
  amount,
  most,
  examples,
}: {
  fix: Fix;
  amount: Worth;
  most: number;
  examples: Example[];
}): VNode {
  const { usd, label, tone, dollars } = amount;
  return (
    <details class="fix" id={fix.fix_id} open={fix.rank === 1}>
      <summary>
        <span class="rank">{fix.rank}</span>
        <span class="story">
          <span class="title">
            <AdviceText text={fix.title} />
          </span>
          <span class="cause">
            <AdviceText text={fix.cause} />
          </span>
        </span>
        <span class="worth">
          {tone !== "none" && <b class={tone}>{usd}</b>}
          {dollars > 0 && <Track parts={[{ size: fraction(dollars, most), tone }]} />}
          <span class="note">
            {label}, {plural(fix.affected_trace_count, "run")}
          </span>
        </span>
      </summary>
      <div class="body">
        <Remedy fix={fix} />
        {examples.length > 0 && (
          <h3>
            Evidence
            {fix.issue_count > examples.length && `: the largest of ${plural(fix.issue_count, "issue")}`}
          </h3>
        )}
        {examples.map((example) => (
          <ExampleRun example={example} />
        ))}
        <div class="foot">
          <Command line={`agentprof explain ${fix.fix_id}`} />
          <span class="note">
            {fix.kind} · {fix.severity} severity · {fix.confidence} confidence ·{" "}
            <a href={`#${fix.fix_id}`}>Link to this fix</a>
          </span>
        </div>
      </div>
    </details>
  );
}

export function Fixes({ report: { fixes, examples, omitted, failureKinds } }: { report: ReportView }): VNode {
  const most = Math.max(...fixes.map((fix) => worth(fix, failureKinds).dollars));
  const rows = fixes.map((fix) => (
    <FixRow
      fix={fix}
      amount={worth(fix, failureKinds)}
      most={most}
      examples={examples.filter(({ fix_id }) => fix_id === fix.fix_id)}
    />
  ));
  const rest = rows.slice(FIXES_SHOWN);
  return (
    <>
      <div class="card fixes">
        {rows.slice(0, FIXES_SHOWN)}
        {rest.length > 0 && (
          <details class="more">
            <summary>{moreFixes(rest.length, fixes.slice(FIXES_SHOWN), failureKinds)}</summary>
            {rest}
          </details>
        )}
      </div>
      {fixes.some(({ basis }) => basis === "assumed") && (
        <p class="note">Assumed amounts rank last, because nothing in the traces confirms them.</p>
      )}
      {omitted.fixes > 0 && (
        <p class="note">
          This leaves out {plural(omitted.fixes, "smaller fix", "smaller fixes")}.{" "}
          <code>agentprof report generate --all</code> lists every one in the JSON report.
        </p>
      )}
    </>
  );
}
