/** The key of the open review's `Subject` in the editor's workspace state. */
export const OPEN_REVIEW = "review.v1";
