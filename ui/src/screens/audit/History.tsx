import { ChevronLeft, ChevronRight, Download, ScrollText, SearchX, X } from "lucide-react";
import type { AuditPage } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { Button } from "../../components/Button";
import { DialogButton } from "../../components/DialogButton";
import { Empty, Loaded, Notice } from "../../components/States";
import { count, number } from "../../lib/format";
import { CsvDialog } from "./CsvDialog";
import { Entries } from "./Entries";
import { Filters } from "./Filters";
import { filterOf, isNarrowed, NO_SEARCH } from "./search";
import type { Search } from "./search";

const PAGE_SIZE = 50;

type Props = {
  search: Search;
  page: number;
  onSearch: (search: Search) => void;
  onPage: (page: number) => void;
};

export function History({ search, page, onSearch, onPage }: Props) {
  const request = { filter: filterOf(search), offset: page * PAGE_SIZE, limit: PAGE_SIZE };
  const read = useRead("audit", request, { keepPrevious: true });
  const problem = read.data?.problem;
  return (
    <>
      {problem && (
        <Notice tone="bad" title="This history does not verify, so do not rely on what is listed">
          {`${problem.message} ${problem.hint}`}
        </Notice>
      )}
      <Filters search={search} actors={read.data?.actors ?? []} onChange={onSearch} />
      <Loaded read={read}>
        {(found) =>
          found.total === 0 ? (
            <NoEntries onClear={isNarrowed(search) ? () => onSearch(NO_SEARCH) : null} />
          ) : (
            <section aria-label="History" aria-busy={read.isPlaceholderData} className="space-y-2">
              <div className="flex items-center gap-2">
                <Pager found={found} page={page} onPage={onPage} />
                {isNarrowed(search) && (
                  <Button small icon={X} onClick={() => onSearch(NO_SEARCH)}>
                    Clear the search
                  </Button>
                )}
                <DialogButton
                  small
                  icon={Download}
                  dialog={(close) => (
                    <CsvDialog search={search} total={found.total} onClose={close} />
                  )}
                >
                  Export CSV…
                </DialogButton>
              </div>
              <Entries rows={found.rows} />
              <p className="text-xs text-faint">
                A signature proves who made an entry. On the others, the name is only what their
                machine reported.
              </p>
            </section>
          )
        }
      </Loaded>
    </>
  );
}

function Pager({
  found: { total },
  page,
  onPage,
}: { found: AuditPage } & Pick<Props, "page" | "onPage">) {
  const [first, last] = [page * PAGE_SIZE + 1, Math.min(total, (page + 1) * PAGE_SIZE)];
  const isPaged = total > PAGE_SIZE || page > 0;
  return (
    <>
      <p role="status" className="mr-auto text-xs text-muted">
        {isPaged && `${number(first)}–${number(last)} of `}
        {count(total, "entry", "entries")}, newest first
      </p>
      {isPaged && (
        <>
          <Button small icon={ChevronLeft} disabled={page === 0} onClick={() => onPage(page - 1)}>
            Newer
          </Button>
          <Button small disabled={last === total} onClick={() => onPage(page + 1)}>
            Older <ChevronRight className="size-3.5" />
          </Button>
        </>
      )}
    </>
  );
}

function NoEntries({ onClear }: { onClear: (() => void) | null }) {
  return onClear ? (
    <Empty
      icon={SearchX}
      title="No entry matches"
      action={<Button onClick={onClear}>Clear the search</Button>}
    >
      Every word and every filter must hold.
    </Empty>
  ) : (
    <Empty icon={ScrollText} title="Nothing has happened yet">
      Each incident, signature, rerun and change of policy is recorded here, in order.
    </Empty>
  );
}
