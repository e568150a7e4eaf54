/** The standard columns of Langfuse's tables. In a UI export, any other column holds scores. */
export const COLUMNS: readonly string[] = `
  id traceId projectId parentObservationId type name level statusMessage environment version release
  timestamp startTime endTime completionStartTime createdAt updatedAt traceTimestamp
  input output metadata model providedModelName modelParameters modelId internalModelId
  promptId promptName promptVersion latency latencyMs timeToFirstToken timeToFirstTokenMs
  usage usageDetails providedUsageDetails inputUsage outputUsage totalUsage promptTokens completionTokens totalTokens
  costDetails providedCostDetails inputCost outputCost totalCost calculatedTotalCost
  inputPrice outputPrice totalPrice usagePricingTierId usagePricingTierName
  toolDefinitions toolCalls toolCallNames toolDefinitionsCount toolCallsCount
  traceName traceTags tags userId sessionId bookmarked public comments observations scores
  observationId dataType value stringValue`
  .trim()
  .split(/\s+/);
