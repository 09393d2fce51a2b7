export const ACCEPTED_FILE_TYPES =
  ".csv,.tsv,.tab,.txt,.data,.dat,.arff,.xlsx,.xls,.ods,.json,text/*";

/**
 * Whether a file or pasted text is to be opened as an experiment rather than read as a table.
 * No table format starts with a JSON object, so a damaged experiment is reported as one.
 * @param {string} head the start of the content
 */
export const isExperiment = (head) => /^\s*\{\s*"/.test(head);
