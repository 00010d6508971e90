import { Component } from "react";
import type { ReactNode } from "react";
import type { EngineError } from "../api/bindings";
import { asEngineError } from "../api/bridge";
import { ErrorNotice } from "../components/States";

type State = { error: EngineError | null };

/** A fault in one screen costs that screen, and leaves the sidebar to get away by. */
export class ScreenBoundary extends Component<{ children: ReactNode }, State> {
  state: State = { error: null };

  static getDerivedStateFromError(thrown: unknown): State {
    return { error: asEngineError(thrown) };
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <div className="flex-1 p-6">
        <ErrorNotice error={this.state.error} />
      </div>
    );
  }
}
