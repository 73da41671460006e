// Pieces that the pages about videos and creators share.
import { Link } from "../../navigation.tsx";
import type { Owners } from "../../replies.ts";

export const VideoLink = ({ id }: { id: string }) => (
  <Link to="video" query={{ id }}>
    {id}
  </Link>
);

export const CreatorLink = ({ id }: { id: string }) => (
  <Link to="creator" query={{ id }}>
    {id}
  </Link>
);

/** Who is paid for a video. */
export function OwnerLinks({ creator, shares }: Owners) {
  if (!shares) return creator ? <CreatorLink id={creator} /> : <>None</>;
  return (
    <span>
      {Object.entries(shares).map(([id, share], index) => (
        <span key={id}>
          {index > 0 && ", "}
          <CreatorLink id={id} /> {share}%
        </span>
      ))}
    </span>
  );
}
