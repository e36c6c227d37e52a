//! What real senders need: lenient bodies, the request log, queued mode, more signatures, and erasure.

mod bodies;
mod placeholders;
mod privacy;
mod queued;
mod request_log;
mod signatures;
mod variables;
