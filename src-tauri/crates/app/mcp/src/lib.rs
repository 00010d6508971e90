//! The MCP server. It turns tool calls into operations and replies into the tools' own shapes, and
//! decides nothing: the engine knows that its caller is an agent.

mod server;
mod shapes;
mod tools;

pub use server::serve;
