# Teaches Argo CD the health of Basalt's kinds:
#   kubectl -n argocd patch configmap argocd-cm --patch-file health.yaml
data:
  resource.customizations.health.basalt.dev_Schedule: &check |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, stalled, last = conditions.Ready, conditions.Stalled, conditions.LastRunSucceeded

    if status.observedGeneration ~= obj.metadata.generation or ready == nil then
      return {status = "Progressing", message = "Waiting for Basalt to check the spec"}
    end
    if stalled ~= nil and stalled.status == "True" then
      return {status = "Degraded", message = stalled.message}
    end
    if ready.status ~= "True" then
      return {status = "Progressing", message = ready.message}
    end
    -- Suspended and failing objects are Healthy, so that they hold up no sync, not even the one that mends them.
    if last ~= nil and last.status == "False" then
      return {status = "Healthy", message = ready.reason .. "; the last run did not succeed: " .. last.reason}
    end
    return {status = "Healthy", message = ready.reason}
  resource.customizations.health.basalt.dev_Reconciler: *check
  resource.customizations.health.basalt.dev_Calendar: *check
  resource.customizations.health.basalt.dev_ScheduleGroup: *check
