import { ask } from "../api/gateway.ts";
import { DeadLettersDocument, type DeadLettersQuery, ReplayDeadLetterDocument } from "../api/generated.ts";
import { SLOW } from "../api/pace.ts";
import { useListing } from "../api/reading.ts";
import { useMay } from "../shell/viewer.ts";
import { Action } from "../ui/Action.tsx";
import { Panel } from "../ui/Page.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { Table } from "../ui/Table.tsx";
import { Ago } from "../ui/Time.tsx";
import { sentence, visible } from "../ui/words.ts";

type Letter = DeadLettersQuery["deadLetters"]["nodes"][number];

export function DeadLetters() {
  const letters = useListing(DeadLettersDocument, {}, (data) => data.deadLetters, SLOW);
  const isAdmin = useMay("ADMINISTER");
  const empty = (
    <Empty title="No message has been given up">
      One that keeps failing lands here with its cause. Mend that, then replay it.
    </Empty>
  );
  return (
    <Panel title="Dead letters" lead="Queue messages that were given up, newest first.">
      <Listed from={letters} empty={empty}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ queue, messageId }) => `${queue} ${messageId}`}
            columns={{
              cause: ({ cause }) => sentence(visible(cause)),
              queue: ({ queue }) => <code>{queue}</code>,
              about: ({ subjectId }) => (subjectId ? <code>{subjectId}</code> : "Unknown"),
              when: ({ recordedAt }) => <Ago at={recordedAt} />,
            }}
            actions={isAdmin && replay}
          />
        )}
      </Listed>
    </Panel>
  );
}

function replay({ queue, messageId, replayable }: Letter) {
  return (
    replayable && (
      <Action
        label="Replay"
        look="quiet"
        title="Send this message again?"
        onSubmit={() => ask(ReplayDeadLetterDocument, { queue, messageId })}
      >
        <p>A command still has to pass the gate, and no effect is repeated.</p>
      </Action>
    )
  );
}
