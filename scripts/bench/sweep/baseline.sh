#!/bin/bash
# The loop that people write over the AWS CLI, at its best: it reads tags 20 at a time, never sleeps, and checks nothing.
set -euo pipefail
cluster=$1 vpc=$2
export AWS_DEFAULT_OUTPUT=text AWS_PAGER=
in_vpc=Name=vpc-id,Values=$vpc
owned=kubernetes.io/cluster/$cluster
ours="TagDescriptions[?Tags[?Key=='$owned' || (Key=='elbv2.k8s.aws/cluster' && Value=='$cluster')]]"

instances=$(aws ec2 describe-instances --filters "$in_vpc" "Name=tag:$owned,Values=owned" \
  --query 'Reservations[].Instances[].InstanceId')
aws ec2 terminate-instances --instance-ids $instances

for name in $(aws elb describe-load-balancers --query "LoadBalancerDescriptions[?VPCId=='$vpc'].LoadBalancerName" |
  xargs -n 20 aws elb describe-tags --query "$ours.LoadBalancerName" --load-balancer-names); do
  aws elb delete-load-balancer --load-balancer-name "$name"
done
for arn in $(aws elbv2 describe-load-balancers --query "LoadBalancers[?VpcId=='$vpc'].LoadBalancerArn" |
  xargs -n 20 aws elbv2 describe-tags --query "$ours.ResourceArn" --resource-arns); do
  aws elbv2 delete-load-balancer --load-balancer-arn "$arn"
done
for arn in $(aws elbv2 describe-target-groups --query "TargetGroups[?VpcId=='$vpc'].TargetGroupArn" |
  xargs -n 20 aws elbv2 describe-tags --query "$ours.ResourceArn" --resource-arns); do
  aws elbv2 delete-target-group --target-group-arn "$arn"
done

for id in $(aws ec2 describe-network-interfaces --query 'NetworkInterfaces[].NetworkInterfaceId' \
  --filters "$in_vpc" Name=status,Values=available "Name=tag:cluster.k8s.amazonaws.com/name,Values=$cluster"); do
  aws ec2 delete-network-interface --network-interface-id "$id"
done

nodes=$(aws ec2 describe-security-groups --filters "$in_vpc" "Name=group-name,Values=$cluster" \
  --query 'SecurityGroups[].GroupId')
aws ec2 revoke-security-group-ingress --group-id "$nodes" --ip-permissions \
  "$(aws ec2 describe-security-groups --group-ids "$nodes" --query 'SecurityGroups[0].IpPermissions' --output json)"
for tag in "$owned,Values=owned" "elbv2.k8s.aws/cluster,Values=$cluster"; do
  for id in $(aws ec2 describe-security-groups --filters "$in_vpc" "Name=tag:$tag" --query 'SecurityGroups[].GroupId'); do
    aws ec2 delete-security-group --group-id "$id"
  done
done
