import { AttentionDocument } from "../api/generated.ts";
import { STEADY } from "../api/pace.ts";
import { useReading } from "../api/reading.ts";

/** What waits, runs and has failed. One request serves the overview and the count in the navigation. */
export const useAttention = () => useReading(AttentionDocument, {}, { pace: STEADY });
