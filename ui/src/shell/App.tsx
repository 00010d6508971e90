import { useRead } from "../api/hooks";
import { Loaded } from "../components/States";
import { WorkspaceContext } from "../lib/workspace";
import { Welcome } from "../screens/welcome/Welcome";
import { Shell } from "./Shell";

export function App() {
  return (
    <Loaded read={useRead("status", {})}>
      {(status) =>
        status.workspace ? (
          <WorkspaceContext value={status.workspace}>
            <Shell key={status.workspace.path} />
          </WorkspaceContext>
        ) : (
          <Welcome status={status} />
        )
      }
    </Loaded>
  );
}
