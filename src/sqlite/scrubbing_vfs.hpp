#pragma once

namespace bida::sqlite {

/// The name of SQLite's usual file layer with one addition: a table's page is written to the database file with its
/// unused middle set to zero.
///
/// `secure_delete` overwrites a row when it is deleted, but not the copies that were left in that unused space when
/// SQLite moved the row between pages. Without this, parts of recalled messages stay readable in the file.
const char* scrubbing_vfs();

}  // namespace bida::sqlite
