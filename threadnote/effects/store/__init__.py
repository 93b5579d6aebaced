"""The store: notes, their journal, the search index and every other record, in one transaction.

`service` has the Protocol and its failures, and `sqlite` and `postgres` the live versions. `notes`,
`records` and `index` are the parts of a transaction; they are written in portable SQL over
`sql.Sql`, so that each database has only its own connections and dialect.
"""
