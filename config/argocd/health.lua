-- Argo CD's health check of ScannerInstance and ScannerNetworkSet. It needs none of Lua's libraries.
if obj.spec ~= nil and obj.spec.suspend then
  return {status = "Suspended", message = "spec.suspend is set."}
end

-- A status of an earlier generation tells nothing of the spec that was just synced.
local status = obj.status or {}
if status.observedGeneration == obj.metadata.generation then
  local conditions = {}
  for _, condition in ipairs(status.conditions or {}) do
    conditions[condition.type] = condition
  end
  local stalled, ready = conditions.Stalled, conditions.Ready
  if stalled ~= nil and stalled.status == "True" then
    return {status = "Degraded", message = stalled.message}
  end
  if ready ~= nil then
    return {status = ready.status == "True" and "Healthy" or "Progressing", message = ready.message}
  end
end
return {status = "Progressing", message = "Waiting for the operator to take up the spec."}
