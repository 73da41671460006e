/** The objects of an R2 listing in key order, up to `most` of them, however few each call returns. */
export async function* listObjects(
  bucket: R2Bucket,
  { startAfter, ...options }: R2ListOptions,
  most = Number.POSITIVE_INFINITY,
): AsyncGenerator<R2Object> {
  let position: R2ListOptions = startAfter ? { startAfter } : {};
  for (let left = most; left > 0; ) {
    const page = await bucket.list({ ...options, ...position, limit: Math.min(left, 1000) });
    yield* page.objects;
    if (!page.truncated) return;
    left -= page.objects.length;
    position = { cursor: page.cursor };
  }
}

/** Deletes up to 1,000 objects for each of `calls`, and says whether that was all under the prefix. */
export async function deleteObjects(bucket: R2Bucket, prefix: string, calls: number): Promise<boolean> {
  for (let call = 0; call < calls; call++) {
    const { objects, truncated } = await bucket.list({ prefix });
    if (objects.length > 0) await bucket.delete(objects.map(({ key }) => key));
    if (!truncated) return true;
  }
  return false;
}
