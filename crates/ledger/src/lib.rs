//! An append-only, hash-chained record of writes, and the content kept beside it.
