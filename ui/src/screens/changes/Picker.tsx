import { GitCompareArrows } from "lucide-react";
import { Link } from "wouter";
import type { Branches } from "../../api/bindings";
import { Button } from "../../components/Button";
import { Checkbox, Segmented, Select } from "../../components/Fields";
import { ErrorNotice, Notice } from "../../components/States";
import { optionsOf } from "../../lib/lists";
import { settingsTab } from "../../lib/settingsTabs";
import { choiceOf, requestOf, scopeOf, WORKING_TREE } from "./choice";
import type { Choice, Picked } from "./choice";
import { useLastReview } from "./useLastReview";

export function Picker({ branches }: { branches: Branches }) {
  const { picked, pick, start, isPending } = useLastReview();
  const choice = choiceOf(picked, branches);
  const request = requestOf(choice);
  const isPull = choice.source === "pull";
  const Fields = isPull ? PullFields : BranchFields;
  return (
    <div className="shrink-0 space-y-2 border-b bg-sunken px-6 py-2.5">
      <fieldset disabled={isPending} className="flex min-w-0 items-center gap-3">
        <Segmented
          label="What to review"
          options={[
            ["branch", "Branch"],
            ["pull", "Pull request"],
          ]}
          value={choice.source}
          onChange={(source) => pick({ source })}
        />
        <div className="flex min-w-0 flex-1 items-center gap-2 text-muted [&_select:enabled]:text-ink">
          <Fields branches={branches} choice={choice} onPick={pick} />
        </div>
        <Button
          variant="primary"
          icon={GitCompareArrows}
          busy={isPending}
          disabled={!request}
          onClick={() => request && start({ ...request, ...scopeOf(picked) })}
        >
          Review
        </Button>
      </fieldset>
      <fieldset
        disabled={isPending}
        className="flex min-w-0 items-center gap-3 text-muted [&_select:enabled]:text-ink"
      >
        <ScopeFields projects={branches.projects} picked={picked} onPick={pick} />
      </fieldset>
      {isPull && <ErrorNotice error={branches.pulls_error} />}
      {isPull && choice.pull?.is_from_fork && (
        <Notice tone="warn" title="A pull request from a fork cannot be reviewed">
          Compiling it would run its Jinja on this machine, with your dbt profile.
        </Notice>
      )}
    </div>
  );
}

type ScopeProps = { projects: string[]; picked: Picked; onPick: (part: Picked) => void };

function ScopeFields({ projects, picked, onPick }: ScopeProps) {
  const { project = "", extent = "usual", since = "", samples = false } = picked;
  return (
    <>
      {projects.length > 0 && (
        <Select
          label="Project"
          options={[["", "Any project in this repository"], ...optionsOf(projects)]}
          value={project}
          onChange={(project) => onPick({ project })}
        />
      )}
      <Select
        label="Rows to compare"
        options={[
          ["usual", "All rows, or 30 days of a large table"],
          ["whole", "All rows, however many"],
          ["since", "Rows from a day on"],
        ]}
        value={extent}
        onChange={(extent) => onPick({ extent })}
      />
      {extent === "since" && (
        <input
          type="date"
          aria-label="First day"
          value={since}
          onChange={(event) => onPick({ since: event.target.value })}
          className="control w-40 text-ink"
        />
      )}
      <Checkbox value={samples} onChange={(samples) => onPick({ samples })}>
        Show sample rows
      </Checkbox>
    </>
  );
}

type FieldsProps = { branches: Branches; choice: Choice; onPick: (part: Picked) => void };

function BranchFields({ branches: { names, current }, choice, onPick }: FieldsProps) {
  const { head, base } = choice;
  if (base === null) return <p>This checkout has no branch to compare with.</p>;
  const options = optionsOf(names);
  return (
    <>
      <div className="w-64 min-w-0">
        <Select
          label="Change"
          options={[[WORKING_TREE, `Working tree${current ? `, on ${current}` : ""}`], ...options]}
          value={head}
          onChange={(head) => onPick({ head })}
        />
      </div>
      against
      <div className="w-48 min-w-0">
        <Select label="Base" options={options} value={base} onChange={(base) => onPick({ base })} />
      </div>
      {head === base && <p className="truncate">Choose two different branches.</p>}
    </>
  );
}

function PullFields({ branches: { pulls, pulls_error }, choice: { pull }, onPick }: FieldsProps) {
  if (pulls_error) return <p>The pull requests could not be listed.</p>;
  if (!pulls) {
    return (
      <p>
        <Link href={settingsTab("connections")} className="link">
          Connect GitHub
        </Link>{" "}
        to list the open pull requests.
      </p>
    );
  }
  if (!pull) return <p>No pull request is open.</p>;
  return (
    <>
      <div className="w-96 min-w-0 shrink-0">
        <Select
          label="Pull request"
          options={pulls.map(({ number, title, is_from_fork }) => [
            String(number),
            `#${number} ${title}${is_from_fork ? " (from a fork)" : ""}`,
          ])}
          value={String(pull.number)}
          onChange={(number) => onPick({ pull: Number(number) })}
        />
      </div>
      <p className="truncate">
        {pull.branch} into {pull.base}, by {pull.author}
      </p>
    </>
  );
}
