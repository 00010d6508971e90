import { useState } from "react";
import type { FindingView, MaskMeans, MaskMethod } from "../../api/bindings";
import { useProposing } from "../../api/useProposing";
import { FieldGroup, SelectField, TextField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { commaList } from "../../lib/format";

type Method = MaskMethod | "best";
type Choice = { name: string; help: string };

const METHODS: Record<Method, Choice> = {
  best: {
    name: "Let Countersign choose",
    help: "It hashes a column that is a key or is joined on, and redacts any other.",
  },
  redact: { name: "Redact", help: "Text becomes ***, and any other value is left empty." },
  hash: {
    name: "Hash",
    help: "Equal values stay equal, so joins and distinct counts still work. Someone who guesses a value can confirm it. For text only.",
  },
};

const MEANS: Record<MaskMeans, Choice> = {
  diff: {
    name: "A change to the dbt models",
    help: "The models stop passing the values on, for everyone. It is rehearsed before anyone signs.",
  },
  policy: {
    name: "A masking policy in the warehouse",
    help: "The values stay, and the warehouse hides them from all but the exempt roles.",
  },
};

type Props = { finding: FindingView; means: MaskMeans[]; onClose: () => void };

export function MaskDialog({ finding: { asset, column, holds }, means, onClose }: Props) {
  const [method, setMethod] = useState<Method>("best");
  const [way, setWay] = useState<MaskMeans>(means[0] ?? "diff");
  const [exempt, setExempt] = useState("");
  const propose = useProposing("propose_masking");
  return (
    <FormDialog
      title={`Mask ${asset.name}.${column}`}
      description={`It seems to hold ${holds}. Nothing changes until an owner signs.`}
      submit="Propose masking"
      action={propose}
      onClose={onClose}
      onSubmit={() =>
        propose.mutate({
          asset: asset.id,
          column,
          method: method === "best" ? null : method,
          means: way,
          exempt: way === "policy" ? commaList(exempt) : [],
        })
      }
    >
      <SelectField
        label="Method"
        help={METHODS[method].help}
        options={Object.entries(METHODS).map(([each, { name }]) => [each as Method, name])}
        value={method}
        onChange={setMethod}
      />
      {means.length > 1 ? (
        <SelectField
          label="By means of"
          help={MEANS[way].help}
          options={means.map((each) => [each, MEANS[each].name])}
          value={way}
          onChange={setWay}
        />
      ) : (
        <FieldGroup
          label="By means of"
          help={`${MEANS[way].help}${way === "diff" ? " A masking policy is not offered on this warehouse." : ""}`}
        >
          <p>{MEANS[way].name}</p>
        </FieldGroup>
      )}
      {way === "policy" && (
        <TextField
          label="Exempt roles"
          remark="optional, with commas between"
          help="They go on seeing the values."
          code
          name="exempt"
          value={exempt}
          onChange={setExempt}
        />
      )}
    </FormDialog>
  );
}
