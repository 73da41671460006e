/** Settles a signed-in view. `owners` gives each video's creator, by the pseudonym that they have as a viewer. */
export const settleOwnView = (viewer: string, video: string, owners: ReadonlyMap<string, string>) =>
  owners.get(video) === viewer ? "own_view" : "payable";
